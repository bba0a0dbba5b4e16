//! The serial port over USB.

use core::cell::UnsafeCell;

use usb_device::prelude::{StringDescriptors, UsbDevice, UsbDeviceBuilder, UsbVidPid};
use usb_device::{LangID, bus::UsbBusAllocator};
use usbd_serial::{SerialPort, USB_CLASS_CDC};

use super::model::hal::{clocks::UsbClock, pac::Interrupt::USBCTRL_IRQ, usb::UsbBus};
use super::{model, peripherals};
use crate::priority;

const RASPBERRY_PI: u16 = 0x2e8a;
/// The host identifies the board by this. It is the only descriptor that every OS reports unchanged.
const SERIAL_NUMBER: &str = "LBSDA";

struct Usb {
    device: UsbDevice<'static, UsbBus>,
    /// The buffers hold one received packet, and two transmitted frames of the maximum length.
    port: SerialPort<'static, UsbBus, [u8; 64], [u8; 512]>,
}

struct InterruptCell(UnsafeCell<Option<Usb>>);

// SAFETY: once the USB interrupt is enabled, only it reaches this, and `write`, which masks it.
unsafe impl Sync for InterruptCell {}

static USB: InterruptCell = InterruptCell(UnsafeCell::new(None));

pub(super) fn attach(clock: UsbClock) {
    let (registers, memory, mut resets) = model::usb_parts(peripherals());
    let bus = UsbBusAllocator::new(UsbBus::new(registers, memory, clock, true, &mut resets));
    let Some(bus) = cortex_m::singleton!(: UsbBusAllocator<UsbBus> = bus) else { return };
    let port = SerialPort::new_with_store(bus, [0; _], [0; _]);
    let names = StringDescriptors::new(LangID::EN_US)
        .manufacturer("lbsda")
        .product("lbsda instrument")
        .serial_number(SERIAL_NUMBER);
    let builder = UsbDeviceBuilder::new(bus, UsbVidPid(RASPBERRY_PI, model::USB_PRODUCT));
    let Ok(builder) = builder.strings(&[names]).and_then(|named| named.max_packet_size_0(64))
    else {
        panic!()
    };
    let device = builder.device_class(USB_CLASS_CDC).build();
    // SAFETY: the interrupt is not enabled yet.
    unsafe { *USB.0.get() = Some(Usb { device, port }) };
}

/// Starts the port. Every bus event raises `SerialInterrupt`.
pub fn start() {
    priority::enable(USBCTRL_IRQ, priority::SERIAL);
}

/// Polls the USB device, and returns a received byte. Call it only from `SerialInterrupt`.
pub fn read() -> Option<u8> {
    // SAFETY: see `InterruptCell`.
    let Usb { device, port } = unsafe { &mut *USB.0.get() }.as_mut()?;
    device.poll(&mut [port]);
    let mut byte = [0];
    matches!(port.read(&mut byte), Ok(1)).then_some(byte[0])
}

/// Sends `bytes`. If the host has stopped reading they are dropped, and it retransmits its request.
pub fn write(mut bytes: &[u8]) {
    priority::with_masked(USBCTRL_IRQ, || {
        // SAFETY: see `InterruptCell`.
        let Some(Usb { port, .. }) = (unsafe { &mut *USB.0.get() }) else { return };
        while let Ok(written @ 1..) = port.write(bytes) {
            bytes = &bytes[written..];
        }
    });
}
