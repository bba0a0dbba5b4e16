// Reads a UF2 file, and checks it as the RP2040's boot ROM does, since rp2040js has no boot ROM.

import { ok } from 'node:assert';

export const FLASH = 0x10000000;
/** The second-stage loader's size. The vector table follows it. */
export const LOADER_BYTES = 256;
const RP2040_FAMILY = 0xe48bff56;
const [BLOCK, PAGE] = [512, 256];

/**
 * The contents of the flash.
 * @param {Buffer} file
 * @returns {Uint8Array}
 */
export function parseUf2(file) {
  const blocks = file.length / BLOCK;
  ok(Number.isInteger(blocks) && blocks > 0, 'not a UF2 file: its size is not a positive multiple of 512');
  const image = new Uint8Array(blocks * PAGE);
  for (let index = 0; index < blocks; index++) {
    const block = file.subarray(index * BLOCK);
    const words = [0, 4, 508, 8, 12, 16, 20, 24, 28].map((offset) => block.readUInt32LE(offset));
    const magic = [0x0a324655, 0x9e5d5157, 0x0ab16f30];
    const expected = [...magic, 0x2000, FLASH + index * PAGE, PAGE, index, blocks, RP2040_FAMILY];
    ok(`${words}` === `${expected}`, `UF2 block ${index} has the header ${words}, expected ${expected}`);
    image.set(block.subarray(32, 32 + PAGE), index * PAGE);
  }
  const stored = new DataView(image.buffer).getUint32(LOADER_BYTES - 4, true);
  ok(computeChecksum(image.subarray(0, LOADER_BYTES - 4)) === stored, "invalid boot loader checksum");
  return image;
}

/**
 * CRC-32/MPEG-2.
 * @param {Uint8Array} bytes
 */
function computeChecksum(bytes) {
  let crc = ~0;
  for (const byte of bytes) {
    crc ^= byte << 24;
    for (let bit = 0; bit < 8; bit++) crc = (crc << 1) ^ (crc < 0 ? 0x04c11db7 : 0);
  }
  return crc >>> 0;
}
