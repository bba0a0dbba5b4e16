//! The pins: eight pulse inputs, the gate, the alarm and the test pulses.

use super::{CYCLES_PER_MICROSECOND, peripherals};

/// Input 0 is GP2, and input 7 is GP9.
pub const FIRST_INPUT: usize = 2;
pub const INPUTS: usize = 8;
const GATE: usize = 10;
const ALARM: usize = 11;
const TEST: usize = 12;
/// The pins that every package of both chips has.
const PINS: usize = 30;

/// Test pulses come at 10 kHz and last 40 ns, about as long as an avalanche module's.
const TEST_PERIOD: u32 = 100 * CYCLES_PER_MICROSECOND;
const TEST_WIDTH: u32 = 5;
/// The PWM slice whose output A is the test pin.
const TEST_SLICE: usize = TEST / 2;

/// The gate's rising and falling edge, in the interrupt registers, which have four bits a pin.
const GATE_REGISTER: usize = GATE / 8;
const GATE_EDGES: u32 = 0b1100 << (4 * (GATE % 8));

const FUNCTION_PWM: u32 = 4;
const FUNCTION_SIO: u32 = 5;
const FUNCTION_PIO0: u32 = 6;

#[derive(Clone, Copy, PartialEq)]
enum Pad {
    /// An output, or unused. PIO reads it as 0, so it cannot start a frame.
    InputDisabled,
    /// On the RP2350 up to stepping A2, an open input can stay high against this pull-down
    /// (erratum E9). That counts nothing, since only edges count.
    PulledDown,
    PulledUp,
}

fn set_pad(pin: usize, pad: Pad) {
    // The write leaves the Schmitt trigger on, as after reset.
    peripherals().PADS_BANK0.gpio(pin).write(|w| {
        #[cfg(feature = "pico2")]
        w.iso().clear_bit();
        w.ie().bit(pad != Pad::InputDisabled).pue().bit(pad == Pad::PulledUp);
        w.pde().bit(pad != Pad::PulledUp)
    });
}

fn set_function(pin: usize, function: u32) {
    // SAFETY, here and below: the values are within their registers' fields.
    peripherals().IO_BANK0.gpio(pin).gpio_ctrl().write(|w| unsafe { w.bits(function) });
}

pub fn start() {
    (0..PINS).for_each(|pin| set_pad(pin, Pad::InputDisabled));
    for pin in FIRST_INPUT..FIRST_INPUT + INPUTS {
        set_function(pin, FUNCTION_PIO0);
        set_pad(pin, Pad::PulledDown);
    }
    set_function(GATE, FUNCTION_SIO);
    set_function(ALARM, FUNCTION_SIO);
    set_alarm(false);
    peripherals().SIO.gpio_oe_set().write(|w| unsafe { w.bits(1 << ALARM) });
}

/// Drives the alarm pin, GP11.
pub fn set_alarm(high: bool) {
    let sio = peripherals().SIO;
    if high {
        sio.gpio_out_set().write(|w| unsafe { w.bits(1 << ALARM) });
    } else {
        sio.gpio_out_clr().write(|w| unsafe { w.bits(1 << ALARM) });
    }
}

pub fn set_test_pulses(on: bool) {
    let pwm = peripherals().PWM;
    let slice = pwm.ch(TEST_SLICE);
    slice.top().write(|w| unsafe { w.bits(TEST_PERIOD - 1) });
    slice.cc().write(|w| unsafe { w.bits(TEST_WIDTH) });
    slice.csr().write(|w| w.en().bit(on));
    // Off, the pin is an input of SIO, and its pull-down holds it low.
    set_function(TEST, if on { FUNCTION_PWM } else { FUNCTION_SIO });
}

/// Enables or disables the gate pin's input buffer and its interrupt on both edges.
pub fn set_gate_interrupt(on: bool) {
    set_pad(GATE, if on { Pad::PulledUp } else { Pad::InputDisabled });
    let edges = if on { GATE_EDGES } else { 0 };
    peripherals().IO_BANK0.proc0_inte(GATE_REGISTER).write(|w| unsafe { w.bits(edges) });
}

/// Reads the gate pin. Its interrupt is acknowledged first, so that no later edge is missed.
pub fn gate_is_high() -> bool {
    peripherals().IO_BANK0.intr(GATE_REGISTER).write(|w| unsafe { w.bits(GATE_EDGES) });
    cortex_m::asm::dsb();
    peripherals().SIO.gpio_in().read().bits() & 1 << GATE != 0
}
