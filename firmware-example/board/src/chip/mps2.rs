//! Arm's MPS2 with the AN386 image, a Cortex-M4F. It is used under QEMU only.

/// The board's name, which is also QEMU's.
pub const NAME: &str = "mps2-an386";
/// The size of the RAM in `memory/mps2.x`.
pub const RAM_BYTES: usize = 4 << 20;
pub const CLOCK_HZ: u32 = 25_000_000;

unsafe extern "C" {
    fn SerialInterrupt();
}

/// UART 0 receives on interrupt 0.
#[unsafe(link_section = ".vector_table.interrupts")]
#[unsafe(no_mangle)]
static __INTERRUPTS: [unsafe extern "C" fn(); 1] = [SerialInterrupt];

pub fn start_clocks() {}

/// UART 0, a CMSDK APB UART.
pub mod serial {
    use cortex_m::peripheral::NVIC;

    const DATA: *mut u32 = 0x4000_4000 as _;
    const STATE: *mut u32 = 0x4000_4004 as _;
    const CTRL: *mut u32 = 0x4000_4008 as _;
    const INTCLEAR: *mut u32 = 0x4000_400c as _;
    const BAUDDIV: *mut u32 = 0x4000_4010 as _;
    const TX: u32 = 1 << 0;
    const RX: u32 = 1 << 1;
    const RX_INTERRUPT_ENABLE: u32 = 1 << 3;

    /// Starts the UART. Each byte that arrives raises `SerialInterrupt`.
    pub fn start() {
        // SAFETY: these registers are this module's alone, here and below.
        unsafe {
            BAUDDIV.write_volatile(super::CLOCK_HZ / crate::BAUD);
            CTRL.write_volatile(TX | RX | RX_INTERRUPT_ENABLE);
            (*NVIC::PTR).iser[0].write(1);
            // A read makes QEMU deliver the bytes that were sent before the UART was on.
            DATA.read_volatile();
        }
    }

    /// Returns a received byte, and acknowledges the interrupt.
    pub fn read() -> Option<u8> {
        unsafe {
            INTCLEAR.write_volatile(RX);
            (STATE.read_volatile() & RX != 0).then(|| DATA.read_volatile() as u8)
        }
    }

    /// Sends bytes, blocking while the transmit buffer is full.
    pub fn write(bytes: &[u8]) {
        for &byte in bytes {
            unsafe {
                while STATE.read_volatile() & TX != 0 {}
                DATA.write_volatile(byte.into());
            }
        }
    }
}

/// QEMU gives this board no input pins.
pub mod detector {
    /// The number of outcomes that the pins can encode.
    pub const OUTCOMES: usize = 0;

    /// Does nothing.
    pub fn start() {}

    /// Always 0.
    pub fn micros() -> u32 {
        0
    }

    /// Always outcome 0.
    pub fn read() -> usize {
        0
    }
}
