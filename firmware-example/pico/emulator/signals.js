// The edges on the board's pins. Times are in nanoseconds from the first start of counting.

/**
 * Events at random times, each of which puts a pulse on all of `inputs`.
 * @typedef {object} Source
 * @property {number[]} inputs
 * @property {number} rate Events per second.
 * @property {number} [from]
 * @property {number} [until]
 */

/**
 * @typedef {object} Scenario
 * @property {[start: number, input: number, width: number][]} [pulses] Generated exactly as listed.
 * @property {Source[]} [sources]
 * @property {number} [width] The width of the sources' pulses. Default 25.
 * @property {number} [jitter] The maximum random delay of each pulse. Default 1.
 * @property {number} [seed]
 * @property {[time: number, high: boolean][]} [gate] The gate pin, which starts high.
 * @property {number} [jumper] The input to which the test pin is wired.
 * @property {[time: number, kind: 'hang' | 'crash']} [fault] The fault to inject, and its time.
 */

/** @typedef {{ time: number, pin: number, rising: boolean }} Edge */

export const FIRST_INPUT = 2;
export const [GATE_PIN, ALARM_PIN, TEST_PIN] = [10, 11, 12];

/** The dead time of a simulated detector after the end of its pulse. */
const DEAD_TIME_NANOS = 20;
/** The time span for which pulses are generated at once. */
const CHUNK_NANOS = 100_000;

export class Signals {
  /** The pulses that the sources have made so far, by input. */
  played = new Array(8).fill(0);
  /**
   * The pending edges, latest first.
   * @type {Edge[]}
   */
  #edges = [];
  #generatedUntil = 0;
  #deadUntil = new Array(8).fill(0);
  #scriptedEdges;
  #sources;
  #width;
  #jitter;
  #state;

  /** @param {Scenario} scenario */
  constructor({ pulses = [], sources = [], gate = [], width = 25, jitter = 1, seed = 1 }) {
    this.#width = width;
    this.#jitter = jitter;
    this.#state = seed;
    this.#sources = sources.map(({ inputs, rate, from = 0, until = Infinity }) => {
      return { inputs, rate, until, next: from + this.#drawInterval(rate) };
    });
    this.#scriptedEdges = [
      ...pulses.flatMap(([start, input, width]) => createPulseEdges(start, input, width)),
      ...gate.map(([time, rising]) => ({ time, pin: GATE_PIN, rising })),
    ].sort(compareTimeDescending);
  }

  /** The time before which no pin changes. */
  get nextEventTime() {
    return Math.min(this.#edges.at(-1)?.time ?? Infinity, this.#generatedUntil);
  }

  /**
   * Removes the next edge, if it is due at `time`.
   * @param {number} time
   */
  take(time) {
    while (this.#generatedUntil <= time) this.#generateChunk();
    return this.nextEventTime <= time ? this.#edges.pop() : undefined;
  }

  /** @param {Edge} edge */
  add(edge) {
    this.#edges = [...this.#edges, edge].sort(compareTimeDescending);
  }

  #generateChunk() {
    const end = (this.#generatedUntil += CHUNK_NANOS);
    const starts = [];
    for (const source of this.#sources) {
      for (; source.next < Math.min(end, source.until); source.next += this.#drawInterval(source.rate)) {
        for (const input of source.inputs) {
          starts.push({ time: source.next + this.#jitter * this.#uniform(), input });
        }
      }
    }
    for (const { time, input } of starts.sort(compareTimeDescending).reverse()) {
      if (time < this.#deadUntil[input]) continue;
      this.#deadUntil[input] = time + this.#width + DEAD_TIME_NANOS;
      this.played[input]++;
      this.#edges.push(...createPulseEdges(time, input, this.#width));
    }
    while ((this.#scriptedEdges.at(-1)?.time ?? end) < end) this.#edges.push(...this.#scriptedEdges.splice(-1));
    this.#edges.sort(compareTimeDescending);
  }

  /** @param {number} rate */
  #drawInterval(rate) {
    return (-1e9 * Math.log(this.#uniform())) / rate;
  }

  /** A seeded number between 0 and 1, exclusive: a Weyl sequence through an integer hash. */
  #uniform() {
    let bits = (this.#state = (this.#state + 0x9e3779b9) | 0);
    bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return (((bits ^ (bits >>> 16)) >>> 0) + 0.5) / 2 ** 32;
  }
}

/**
 * @param {number} start
 * @param {number} input
 * @param {number} width
 * @returns {Edge[]}
 */
function createPulseEdges(start, input, width) {
  const pin = FIRST_INPUT + input;
  return [
    { time: start, pin, rising: true },
    { time: start + width, pin, rising: false },
  ];
}

/**
 * @param {{ time: number }} a
 * @param {{ time: number }} b
 */
function compareTimeDescending(a, b) {
  return b.time - a.time;
}
