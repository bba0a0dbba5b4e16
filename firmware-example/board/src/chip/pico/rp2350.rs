//! Definitions specific to the Pico 2's RP2350, used as a Cortex-M33 with an FPU.

pub use hal::pac::Interrupt::{TIMER0_IRQ_0 as ALARM_0, TIMER0_IRQ_1 as ALARM_1};
pub use hal::pac::TIMER0 as Timer;
use hal::pac::{Peripherals, RESETS, USB, USB_DPRAM};
pub use rp235x_hal as hal;

/// The board's name.
pub const NAME: &str = "pico2";
/// The size of the RAM in `memory/rp2350.x`.
pub const RAM_BYTES: usize = 480 << 10;
/// Raspberry Pi's product number for a serial port on this chip.
pub const USB_PRODUCT: u16 = 0x0009;
/// The timer's bit in the reset controller.
pub const TIMER_RESET: u32 = 1 << 23;

#[unsafe(link_section = ".start_block")]
#[unsafe(no_mangle)]
static IMAGE_DEFINITION: hal::block::ImageDef = hal::block::ImageDef::secure_exe();

pub fn usb_parts(chip: Peripherals) -> (USB, USB_DPRAM, RESETS) {
    (chip.USB, chip.USB_DPRAM, chip.RESETS)
}
