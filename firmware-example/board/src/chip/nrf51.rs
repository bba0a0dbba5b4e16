//! The BBC micro:bit, version 1: an nRF51822, which is a Cortex-M0 without an FPU.

use nrf51_pac::{Interrupt, Peripherals};

/// The board's name, which is also QEMU's.
pub const NAME: &str = "microbit";
/// The size of the RAM in `memory/nrf51.x`.
pub const RAM_BYTES: usize = 16 << 10;
#[cfg(not(feature = "hardware"))]
pub const CLOCK_HZ: u32 = 16_000_000;

fn peripherals() -> Peripherals {
    // SAFETY: each register is set up once, before its interrupt is enabled.
    unsafe { Peripherals::steal() }
}

/// Starts the 16 MHz crystal, because the internal oscillator is too inaccurate for a UART.
pub fn start_clocks() {
    let clock = peripherals().CLOCK;
    // SAFETY, here and below: a task starts on 1, an event clears on 0, and pins are below 32.
    clock.events_hfclkstarted.write(|w| unsafe { w.bits(0) });
    clock.tasks_hfclkstart.write(|w| unsafe { w.bits(1) });
    while clock.events_hfclkstarted.read().bits() == 0 {}
}

/// The UART behind the USB port: TX on P0.24, RX on P0.25.
pub mod serial {
    use super::{Interrupt, Peripherals, peripherals};
    use crate::priority;

    const TX: usize = 24;
    const RX: usize = 25;

    /// Starts the UART. Each byte that arrives raises `SerialInterrupt`.
    pub fn start() {
        const { assert!(crate::BAUD == 115_200) };
        let Peripherals { GPIO: port, UART0: uart, .. } = peripherals();
        port.outset.write(|w| unsafe { w.bits(1 << TX) });
        port.pin_cnf[TX].write(|w| w.dir().output());
        port.pin_cnf[RX].write(|w| w.input().connect());
        uart.pseltxd.write(|w| unsafe { w.bits(TX as u32) });
        uart.pselrxd.write(|w| unsafe { w.bits(RX as u32) });
        uart.baudrate.write(|w| w.baudrate().baud115200());
        uart.enable.write(|w| w.enable().enabled());
        uart.intenset.write(|w| w.rxdrdy().set());
        uart.tasks_starttx.write(|w| unsafe { w.bits(1) });
        uart.tasks_startrx.write(|w| unsafe { w.bits(1) });
        if crate::EMULATED {
            // A read makes QEMU deliver the bytes that were sent before the UART was on.
            uart.rxd.read();
        }
        priority::enable(Interrupt::UART0, priority::SERIAL);
    }

    /// Returns a received byte, and acknowledges the interrupt.
    pub fn read() -> Option<u8> {
        let uart = peripherals().UART0;
        (uart.events_rxdrdy.read().bits() != 0).then(|| {
            // The event is cleared first, because the read may raise it for the next byte.
            uart.events_rxdrdy.write(|w| unsafe { w.bits(0) });
            uart.rxd.read().bits() as u8
        })
    }

    /// Sends bytes, and waits until they have been transmitted.
    pub fn write(bytes: &[u8]) {
        let uart = peripherals().UART0;
        for &byte in bytes {
            uart.events_txdrdy.write(|w| unsafe { w.bits(0) });
            uart.txd.write(|w| unsafe { w.bits(byte.into()) });
            while uart.events_txdrdy.read().bits() == 0 {}
        }
    }
}

/// A strobe on P0.16 (edge pin 16), and the outcome's six bits on P0.01 to P0.06 (edge pins 2, 1,
/// 0, 3, 4 and 10).
pub mod detector {
    use super::{Interrupt, Peripherals, peripherals};
    use crate::priority;

    const STROBE: u8 = 16;

    /// The number of outcomes that the pins can encode.
    pub const OUTCOMES: usize = 1 << 6;

    /// Enables `DetectorInterrupt` on each rising edge of the strobe.
    pub fn start() {
        let Peripherals { GPIO: port, GPIOTE: edges, .. } = peripherals();
        for pin in (1..=6).chain([usize::from(STROBE)]) {
            port.pin_cnf[pin].write(|w| w.input().connect().pull().pulldown());
        }
        edges.config[0]
            .write(|w| unsafe { w.mode().event().polarity().lo_to_hi().psel().bits(STROBE) });
        edges.events_in[0].write(|w| unsafe { w.bits(0) });
        edges.intenset.write(|w| w.in0().set());
        priority::enable(Interrupt::GPIOTE, priority::DETECTOR);

        // 16 MHz / 2⁴. The timer may be set up only while it is stopped.
        let timer = peripherals().TIMER0;
        timer.tasks_stop.write(|w| unsafe { w.bits(1) });
        timer.bitmode.write(|w| w.bitmode()._32bit());
        timer.prescaler.write(|w| unsafe { w.bits(4) });
        timer.tasks_start.write(|w| unsafe { w.bits(1) });
    }

    /// The microseconds since [`start`], modulo 2³².
    pub fn micros() -> u32 {
        let timer = peripherals().TIMER0;
        timer.tasks_capture[0].write(|w| unsafe { w.bits(1) });
        timer.cc[0].read().bits()
    }

    /// Reads the outcome, and acknowledges the interrupt.
    pub fn read() -> usize {
        let outcome = peripherals().GPIO.in_.read().bits() >> 1 & 0x3f;
        peripherals().GPIOTE.events_in[0].write(|w| unsafe { w.bits(0) });
        // Reading back completes the write, or the interrupt could fire twice for one edge.
        peripherals().GPIOTE.events_in[0].read();
        outcome as usize
    }
}
