//! Definitions specific to the Pico's RP2040, a Cortex-M0+ without an FPU.

pub use hal::pac::Interrupt::{TIMER_IRQ_0 as ALARM_0, TIMER_IRQ_1 as ALARM_1};
pub use hal::pac::TIMER as Timer;
use hal::pac::{Peripherals, RESETS, USBCTRL_DPRAM, USBCTRL_REGS};
pub use rp2040_hal as hal;

/// The board's name.
pub const NAME: &str = "pico";
/// The size of the RAM in `memory/rp2040.x`.
pub const RAM_BYTES: usize = 224 << 10;
/// Raspberry Pi's product number for a serial port on this chip.
pub const USB_PRODUCT: u16 = 0x000a;
/// The timer's bit in the reset controller.
pub const TIMER_RESET: u32 = 1 << 21;

#[unsafe(link_section = ".boot2")]
#[unsafe(no_mangle)]
static SECOND_STAGE: [u8; 256] = rp2040_boot2::BOOT_LOADER_W25Q080;

pub fn usb_parts(chip: Peripherals) -> (USBCTRL_REGS, USBCTRL_DPRAM, RESETS) {
    (chip.USBCTRL_REGS, chip.USBCTRL_DPRAM, chip.RESETS)
}
