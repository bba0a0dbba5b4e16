//! Turns an ELF file into the UF2 file that a Pico's boot ROM takes.
//!
//! usage: uf2 rp2040|rp2350 ELF UF2

use std::error::Error;
use std::{env, fs};

const FLASH_START: usize = 0x1000_0000;
/// The flash of the smaller board.
const FLASH_BYTES: usize = 2 << 20;
const PAGE_BYTES: usize = 256;
const BLOCK_BYTES: usize = 512;
const MAGIC: [u32; 3] = [0x0a32_4655, 0x9e5d_5157, 0x0ab1_6f30];
const HAS_FAMILY: u32 = 0x2000;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [chip, elf, uf2] = &arguments[..] else { return Err("usage: uf2 CHIP ELF UF2".into()) };
    let family = match chip.as_str() {
        "rp2040" => 0xe48b_ff56,
        // An Arm image that runs in the secure state.
        "rp2350" => 0xe48b_ff59,
        _ => return Err(format!("unknown chip {chip}: expected rp2040 or rp2350").into()),
    };
    let image =
        extract_flash_image(&fs::read(elf)?).ok_or("not a 32-bit ELF file for a Pico's flash")?;
    Ok(fs::write(uf2, encode_blocks(&image, family))?)
}

/// The contents of the flash, without gaps: the RP2040's boot ROM mishandles them (erratum E14).
fn extract_flash_image(elf: &[u8]) -> Option<Vec<u8>> {
    const LOAD: usize = 1;
    let read_u32 =
        |position: usize| Some(u32::from_le_bytes(*elf.get(position..)?.first_chunk()?) as usize);
    let read_u16 = |position: usize| Some(read_u32(position)? & 0xffff);
    elf.strip_prefix(b"\x7fELF\x01\x01")?;
    let (headers, header_len, header_count) = (read_u32(28)?, read_u16(42)?, read_u16(44)?);
    let mut image = Vec::new();
    for header in (0..header_count).map(|index| headers + index * header_len) {
        let [kind, offset, address, len] = [0, 4, 12, 16].map(|field| read_u32(header + field));
        if kind? != LOAD || len? == 0 {
            continue;
        }
        let start = address?.checked_sub(FLASH_START)?;
        let end = Some(start + len?).filter(|&end| end <= FLASH_BYTES)?;
        image.resize(image.len().max(end.next_multiple_of(PAGE_BYTES)), 0);
        image[start..end].copy_from_slice(elf.get(offset?..offset? + len?)?);
    }
    Some(image)
}

fn encode_blocks(image: &[u8], family: u32) -> Vec<u8> {
    let pages = (image.len() / PAGE_BYTES) as u32;
    let mut file = Vec::new();
    for (index, page) in (0..).zip(image.chunks(PAGE_BYTES)) {
        let address = FLASH_START as u32 + index * PAGE_BYTES as u32;
        let header =
            [MAGIC[0], MAGIC[1], HAS_FAMILY, address, PAGE_BYTES as u32, index, pages, family];
        file.extend(header.into_iter().flat_map(u32::to_le_bytes));
        file.extend(page);
        file.resize(file.len().next_multiple_of(BLOCK_BYTES) - 4, 0);
        file.extend(MAGIC[2].to_le_bytes());
    }
    file
}
