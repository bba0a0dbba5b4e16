// Runs a UF2 file on an emulated Pico, whose USB serial port is a socket on this machine.
// usage: node main.js UF2 [SCENARIO.json [COMMAND...]]
//
// It prints JSON lines: first the `device` for lbsda, then each change of the `alarm` pin, and the
// pulses `played` whenever a host disconnects. It exits at the end of its standard input. Given a
// command, it runs that with the device substituted for the argument DEVICE, and exits with its status.

import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { performance } from 'node:perf_hooks';
import process from 'node:process';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { Board } from './board.js';
import { CYCLE_NANOS } from './sampler.js';
import { parseUf2 } from './uf2.js';

/** The cycles between two polls of the socket: 1 ms, like a USB frame. */
const SLICE_CYCLES = 125_000;

const [uf2, scenarioFile, program, ...options] = process.argv.slice(2);
if (!uf2) throw new Error('usage: node main.js UF2 [SCENARIO.json [COMMAND...]]');
const image = parseUf2(readFileSync(uf2));
/** @type {import('./signals.js').Scenario} */
const scenario = scenarioFile ? JSON.parse(readFileSync(scenarioFile, 'utf8')) : {};

/** @type {import('node:net').Socket | undefined} */
let host;
let board = createBoard(scenario);

/** @param {object} event */
function printEvent(event) {
  // Standard output is reserved for the command, if there is one.
  (program ? process.stderr : process.stdout).write(`${JSON.stringify(event)}\n`);
}

/**
 * @param {import('./signals.js').Scenario} scenario
 * @param {Board} [previous]
 */
function createBoard(scenario, previous) {
  const board = new Board(image, scenario, previous?.watchdog);
  board.onSerial = (bytes) => host?.write(bytes);
  board.onAlarm = (alarm) => printEvent({ alarm, seconds: board.time / 1e9 });
  return board;
}

const server = createServer({ noDelay: true }, (socket) => {
  host?.destroy();
  host = socket;
  socket.on('data', (bytes) => board.send(/** @type {Buffer} */ (bytes)));
  // An error also closes the socket.
  socket.on('error', () => {});
  socket.on('close', () => {
    if (host === socket) host = undefined;
    if (!program) printEvent({ played: board.signals.played });
  });
});
server.listen(0, '127.0.0.1', () => {
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  const device = `socket://127.0.0.1:${port}`;
  if (program) {
    const withDevice = options.map((option) => (option === 'DEVICE' ? device : option));
    spawn(program, withDevice, { stdio: 'inherit' }).on('exit', (code) => process.exit(code ?? 1));
    // Ctrl-C is for the command, which needs the board for its final fit.
    process.on('SIGINT', () => {});
  } else {
    printEvent({ device });
    process.stdin.on('end', () => process.exit()).resume();
  }
});

// The board's time passes only while a host is connected, and never faster than real time.
for (let deadline = 0; ; ) {
  deadline = Math.max(deadline, performance.now() - 10) + (SLICE_CYCLES * CYCLE_NANOS) / 1e6;
  if (host) board.run(SLICE_CYCLES);
  if (board.hasRestarted) {
    // As on a real board, the port disconnects during the reset.
    host?.destroy();
    board = createBoard({ ...scenario, fault: undefined }, board);
  }
  const leadMillis = host ? deadline - performance.now() : 20;
  await (leadMillis > 5 ? setTimeout(leadMillis) : setImmediate());
}
