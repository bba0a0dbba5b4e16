//! The Netduino Plus 2, or any STM32F405: it runs from the internal oscillator, not a crystal.

use stm32f4::stm32f405::{Interrupt, Peripherals};

/// The board's name, which is also QEMU's.
pub const NAME: &str = "netduinoplus2";
/// The size of the RAM in `memory/stm32f405.x`.
pub const RAM_BYTES: usize = 128 << 10;
pub const CLOCK_HZ: u32 = 168_000_000;
const APB1_HZ: u32 = CLOCK_HZ / 4;

fn peripherals() -> Peripherals {
    // SAFETY: each register is set up once, before its interrupt is enabled.
    unsafe { Peripherals::steal() }
}

/// 16 MHz / 8 × 168 / 2 = 168 MHz.
pub fn start_clocks() {
    let Peripherals { RCC: rcc, FLASH: flash, PWR: power, .. } = peripherals();
    // Above 144 MHz the regulator must be at its higher voltage.
    rcc.apb1enr().modify(|_, w| w.pwren().set_bit());
    cortex_m::asm::dsb();
    power.cr().modify(|_, w| w.vos().set_bit());

    // SAFETY: the dividers give the PLL 2 MHz in and 336 MHz inside, both within its ranges.
    rcc.pllcfgr().modify(|_, w| unsafe {
        w.pllsrc().hsi().pllm().bits(8).plln().bits(168).pllp().div2().pllq().bits(7)
    });
    rcc.cr().modify(|_, w| w.pllon().set_bit());
    while rcc.cr().read().pllrdy().bit_is_clear() {}

    // Flash needs a wait state for each 30 MHz beyond the first, before the clock rises.
    flash.acr().write(|w| w.latency().ws5().prften().set_bit().icen().set_bit().dcen().set_bit());
    while !flash.acr().read().latency().is_ws5() {}
    rcc.cfgr().modify(|_, w| w.ppre1().div4().ppre2().div2());
    // The bus dividers take up to 16 cycles to act.
    cortex_m::asm::delay(16);
    rcc.cfgr().modify(|_, w| w.sw().pll());
    while !rcc.cfgr().read().sws().is_pll() {}
}

/// USART2: TX on PA2 (header D3), RX on PA3 (D2).
pub mod serial {
    use super::{APB1_HZ, Interrupt, Peripherals, peripherals};
    use crate::priority;

    /// Starts the UART. Each byte that arrives raises `SerialInterrupt`.
    pub fn start() {
        let Peripherals { RCC: rcc, GPIOA: port, USART2: usart, .. } = peripherals();
        rcc.ahb1enr().modify(|_, w| w.gpioaen().set_bit());
        rcc.apb1enr().modify(|_, w| w.usart2en().set_bit());
        // A peripheral ignores writes for a few cycles after its clock starts.
        cortex_m::asm::dsb();
        port.afrl().modify(|_, w| w.afrl2().af7().afrl3().af7());
        port.pupdr().modify(|_, w| w.pupdr3().pull_up());
        port.moder().modify(|_, w| w.moder2().alternate().moder3().alternate());
        // SAFETY: with 16-fold oversampling the register holds the plain divider.
        usart.brr().write(|w| unsafe { w.bits(((APB1_HZ + crate::BAUD / 2) / crate::BAUD) as _) });
        usart.cr1().write(|w| w.ue().set_bit().te().set_bit().re().set_bit().rxneie().set_bit());
        priority::enable(Interrupt::USART2, priority::SERIAL);
    }

    /// Returns a received byte, and acknowledges the interrupt.
    pub fn read() -> Option<u8> {
        let usart = peripherals().USART2;
        // An overrun raises the interrupt too, and is cleared by this same pair of reads.
        let status = usart.sr().read();
        (status.rxne().bit_is_set() || status.ore().bit_is_set())
            .then(|| usart.dr().read().bits() as u8)
    }

    /// Sends bytes, blocking while the transmit buffer is full.
    pub fn write(bytes: &[u8]) {
        let usart = peripherals().USART2;
        for &byte in bytes {
            while usart.sr().read().txe().bit_is_clear() {}
            usart.dr().write(|w| w.dr().set(byte.into()));
        }
    }
}

/// A strobe on PA1 (header D7), and the outcome's six bits on PC0 to PC5 (A0 to A5).
pub mod detector {
    use super::{Interrupt, Peripherals, peripherals};
    use crate::priority;

    /// The number of outcomes that the pins can encode.
    pub const OUTCOMES: usize = 1 << 6;

    /// Enables `DetectorInterrupt` on each rising edge of the strobe.
    pub fn start() {
        let Peripherals { RCC: rcc, GPIOA: strobe, GPIOC: data, EXTI: exti, .. } = peripherals();
        rcc.ahb1enr().modify(|_, w| w.gpioaen().set_bit().gpiocen().set_bit());
        cortex_m::asm::dsb();
        // After reset the pins are inputs, and line 1 of EXTI watches port A.
        strobe.pupdr().modify(|_, w| w.pupdr1().pull_down());
        data.pupdr().modify(|_, w| (0..6).fold(w, |w, pin| w.pupdr(pin).pull_down()));
        exti.rtsr().modify(|_, w| w.tr1().set_bit());
        exti.imr().modify(|_, w| w.mr1().set_bit());
        priority::enable(Interrupt::EXTI1, priority::DETECTOR);

        rcc.apb1enr().modify(|_, w| w.tim2en().set_bit());
        cortex_m::asm::dsb();
        let timer = peripherals().TIM2;
        // Timers on a divided bus get twice its clock. The prescaler is loaded by an update event.
        timer.psc().write(|w| w.psc().set((2 * super::APB1_HZ / 1_000_000 - 1) as u16));
        timer.egr().write(|w| w.ug().set_bit());
        timer.cr1().write(|w| w.cen().set_bit());
    }

    /// The microseconds since [`start`], modulo 2³².
    pub fn micros() -> u32 {
        peripherals().TIM2.cnt().read().bits()
    }

    /// Reads the outcome, and acknowledges the interrupt.
    pub fn read() -> usize {
        let outcome = peripherals().GPIOC.idr().read().bits() & 0x3f;
        peripherals().EXTI.pr().write(|w| w.pr1().clear_bit_by_one());
        // Reading back completes the write, or the interrupt could fire twice for one edge.
        peripherals().EXTI.pr().read();
        outcome as usize
    }
}
