// Runs the PIO state machine in lockstep with the processor, one instruction per cycle. By default
// rp2040js runs it on the host's timers, at an undefined rate.

import { ok } from 'node:assert';
import { GATE_PIN } from './signals.js';

export const CYCLE_NANOS = 8;

export class Sampler {
  /** The cycle at which the machine first ran, from which the signals' times count. */
  origin = Infinity;
  /** Before this cycle the state machine is in its idle loop, and need not be stepped. */
  idleUntil = Infinity;
  #cycle = 0;
  #levels = 1 << GATE_PIN;
  #inputEnableMask = 0;
  #wasEnabled = false;
  /** The machine's state after each of its last two steps, since the pins last changed. */
  #history = [NaN, NaN];
  #isIdle = true;
  #chip;
  #machine;
  #signals;

  /**
   * @param {import('rp2040js').RP2040} chip
   * @param {import('./signals.js').Signals} signals
   */
  constructor(chip, signals) {
    this.#chip = chip;
    this.#machine = chip.pio[0].machines[0];
    this.#signals = signals;
    chip.pio[0].run = () => {};
    chip.gpio[GATE_PIN].setInputValue(true);
    // rp2040js would poll each of 30 pins for every sample.
    const get = () => (this.#levels & this.#inputEnableMask) >>> this.#machine.inBase;
    Object.defineProperty(this.#machine, 'inPins', { get });
  }

  /**
   * Applies the signals and steps the state machine, from cycle `now` to cycle `end`.
   * @param {number} now
   * @param {number} end
   */
  advance(now, end) {
    if (this.#machine.enabled !== this.#wasEnabled) this.#onEnableChanged(now);
    while (this.idleUntil < end) {
      // The idle loop has two instructions, so only the parity of the skipped cycles matters.
      if (this.#isIdle && this.#wasEnabled && (this.idleUntil - this.#cycle) % 2) this.#machine.step();
      this.#cycle = this.idleUntil;
      this.#applyEdges();
      if (this.#wasEnabled) this.#step();
      this.#cycle++;
      this.scheduleNextWork();
    }
  }

  /** Finds the next cycle that needs work. Call it after adding a signal. */
  scheduleNextWork() {
    const nextEdge = this.origin + Math.ceil(this.#signals.nextEventTime / CYCLE_NANOS);
    this.idleUntil = this.#isIdle ? Math.max(nextEdge, this.#cycle) : this.#cycle;
  }

  /** @param {number} now */
  #onEnableChanged(now) {
    const { gpio, pio, clkSys } = this.#chip;
    const hasDelays = pio[0].instructions.some((instruction) => instruction & 0x1f00);
    ok(!hasDelays && this.#machine.clockDivInt === 1, 'rp2040js ignores PIO delays and dividers');
    ok(clkSys === 1e9 / CYCLE_NANOS, `the system clock runs at ${clkSys} Hz`);
    this.#inputEnableMask = gpio.reduce((mask, pin) => mask | (Number(pin.inputEnable) << pin.index), 0);
    this.#wasEnabled = this.#machine.enabled;
    this.origin = Math.min(this.origin, now);
    this.#cycle = now;
    this.#resetIdleDetection();
    this.scheduleNextWork();
  }

  #resetIdleDetection() {
    this.#history.fill(NaN);
    this.#isIdle = !this.#wasEnabled;
  }

  #applyEdges() {
    const time = (this.#cycle - this.origin) * CYCLE_NANOS;
    for (let edge; (edge = this.#signals.take(time)); this.#resetIdleDetection()) {
      const bit = 1 << edge.pin;
      this.#levels = edge.rising ? this.#levels | bit : this.#levels & ~bit;
      if (edge.pin === GATE_PIN) this.#chip.gpio[GATE_PIN].setInputValue(edge.rising);
    }
  }

  #step() {
    this.#machine.step();
    const { pc, x, y, inputShiftCount } = this.#machine;
    const state = x === y ? pc + 32 * inputShiftCount : NaN;
    this.#isIdle = state === this.#history[0];
    this.#history[0] = this.#history[1];
    this.#history[1] = state;
  }
}
