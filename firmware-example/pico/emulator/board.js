// An emulated Pico, from reset until its watchdog fires.

import { ConsoleLogger, GPIOPinState, LogLevel, Simulator, USBCDC } from 'rp2040js';
import { CYCLE_NANOS, Sampler } from './sampler.js';
import { ALARM_PIN, FIRST_INPUT, Signals, TEST_PIN } from './signals.js';
import { FLASH, LOADER_BYTES } from './uf2.js';

/** @typedef {{ scratchData: Uint32Array, reason: number, onWatchdogTrigger: () => void }} Watchdog */

const WATCHDOG = 0x40058000;
/** RAM that the program leaves free. */
const SPARE_RAM = 0x20040000;
const HARD_FAULT = 3;
const USB_PACKET = 64;
/** The propagation delay from the test pin to its input, so that its edges are never in the past. */
const JUMPER_NANOS = 200;

export class Board {
  cycle = 0;
  hasRestarted = false;
  isEnumerated = false;
  /** @type {(bytes: Uint8Array) => void} */
  onSerial = () => {};
  /** @type {(high: boolean) => void} */
  onAlarm = () => {};
  #simulator = new Simulator();
  #chip = this.#simulator.rp2040;
  #usb = new USBCDC(this.#chip.usbCtrl);
  /** @type {number[]} */
  #txQueue = [];
  #sampler;
  #fault;

  /**
   * @param {Uint8Array} image
   * @param {import('./signals.js').Scenario} scenario
   * @param {Watchdog} [previous] The watchdog that caused the reset. Its registers persist.
   */
  constructor(image, scenario, previous) {
    const chip = this.#chip;
    // An error, such as a misaligned read, throws.
    chip.logger = new ConsoleLogger(LogLevel.Error, true);
    chip.flash.set(image);
    chip.core.VTOR = FLASH + LOADER_BYTES;
    chip.core.reset();
    keepProgramCounterEven(chip.core);
    this.signals = new Signals(scenario);
    this.#sampler = new Sampler(chip, this.signals);
    this.#fault = scenario.fault;

    this.watchdog = /** @type {Watchdog} */ (/** @type {unknown} */ (chip.findPeripheral(WATCHDOG)));
    this.watchdog.scratchData.set(previous?.scratchData ?? []);
    this.watchdog.reason = previous?.reason ?? 0;
    this.watchdog.onWatchdogTrigger = () => {
      // If it stayed enabled at zero, it would fire repeatedly.
      chip.writeUint32(WATCHDOG, 0);
      this.hasRestarted = true;
    };

    this.#usb.onSerialData = (bytes) => this.onSerial(bytes);
    this.#usb.onDeviceConnected = () => {
      // rp2040js misses the receive buffer that the HAL arms before enumeration.
      Object.assign(this.#usb, { pendingReadSize: USB_PACKET });
      this.isEnumerated = true;
    };
    this.#watchPins(scenario.jumper);
  }

  /** The nanoseconds since counting first began, or −∞. */
  get time() {
    return (this.cycle - this.#sampler.origin) * CYCLE_NANOS;
  }

  /** @param {Uint8Array} bytes */
  send(bytes) {
    this.#txQueue.push(...bytes);
  }

  /** @param {number} cycles */
  run(cycles) {
    while (this.isEnumerated && this.#txQueue.length > 0 && !this.#usb.txFIFO.full) {
      this.#usb.sendSerialByte(this.#txQueue.shift() ?? 0);
    }
    this.#injectFault();
    const [{ core }, { clock }, sampler] = [this.#chip, this.#simulator, this.#sampler];
    for (const end = this.cycle + cycles; this.cycle < end && !this.hasRestarted; ) {
      let elapsedCycles;
      if (core.waiting) {
        const untilAlarm = Math.ceil(clock.nanosToNextAlarm / CYCLE_NANOS);
        elapsedCycles = Math.max(1, Math.min(untilAlarm, sampler.idleUntil - this.cycle));
      } else {
        elapsedCycles = core.executeInstruction();
      }
      sampler.advance(this.cycle, this.cycle + elapsedCycles);
      this.cycle += elapsedCycles;
      clock.tick(elapsedCycles * CYCLE_NANOS);
    }
  }

  /** @param {number} [jumper] */
  #watchPins(jumper) {
    const { gpio } = this.#chip;
    let alarm = false;
    gpio[ALARM_PIN].addListener((state) => {
      if (alarm !== (state === GPIOPinState.High)) this.onAlarm((alarm = !alarm));
    });
    if (jumper === undefined) return;
    gpio[TEST_PIN].addListener((state) => {
      const time = this.#simulator.clock.nanos - this.#sampler.origin * CYCLE_NANOS + JUMPER_NANOS;
      if (!Number.isFinite(time)) return;
      this.signals.add({ time, pin: FIRST_INPUT + jumper, rising: state === GPIOPinState.High });
      this.#sampler.scheduleNextWork();
    });
  }

  #injectFault() {
    const { core } = this.#chip;
    if (!this.#fault || this.time < this.#fault[0] || core.IPSR !== 0 || core.PM) return;
    if (this.#fault[1] === 'crash') {
      core.exceptionEntry(HARD_FAULT);
    } else {
      // An endless loop around a WFE, with no interrupt to end the sleep, is quick to emulate.
      core.enabledInterrupts = 0;
      this.#chip.writeUint32(SPARE_RAM, 0xe7fdbf20);
      core.PC = SPARE_RAM;
    }
    core.waiting = false;
    this.#fault = undefined;
  }
}

/**
 * rp2040js leaves a vector's Thumb bit in the program counter, which breaks a handler's jump tables.
 * @param {import('rp2040js').RP2040['core']} core
 */
function keepProgramCounterEven(core) {
  const enter = core.exceptionEntry.bind(core);
  core.PC &= ~1;
  core.exceptionEntry = (number) => {
    enter(number);
    core.PC &= ~1;
  };
}
