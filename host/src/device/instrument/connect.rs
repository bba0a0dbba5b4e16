//! Finds boards, and opens the byte stream to one: a serial port, or the UART of a QEMU started for it.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::time::{Duration, Instant};

use lbsda_emulate::Board;
use lbsda_emulate::firmware::Build;
use lbsda_emulate::qemu::{Options, Qemu};
use lbsda_protocol::BAUD;
use serialport::{SerialPortInfo, SerialPortType};

use super::Device;
use super::link::{READ_TIMEOUT, Transport};
use crate::error::{Result, bail, ensure, format_error};

const START_TIMEOUT: Duration = Duration::from_secs(30);

/// The USB vendor and serial number of a Pico that runs the instrument program.
const PICO_USB_ID: (u16, &str) = (0x2e8a, "LBSDA");

/// Opens a serial port, or `socket://HOST:PORT`, which is a serial port served over TCP.
pub fn open_port(name: &str) -> Result<Box<dyn Transport>> {
    if let Some(address) = name.strip_prefix("socket://") {
        return match TcpStream::connect(address).and_then(set_timeouts) {
            Ok(stream) => Ok(Box::new(stream)),
            Err(error) => bail!(Device: "cannot connect to the socket: {error}"),
        };
    }
    // Some USB bridges send nothing until DTR is raised, and Windows does not raise it by itself.
    let port = serialport::new(name, BAUD).timeout(READ_TIMEOUT).dtr_on_open(true).open();
    match port {
        Ok(port) => Ok(Box::new(port)),
        Err(error) if error.kind() == serialport::ErrorKind::Io(ErrorKind::PermissionDenied) => {
            bail!(
                Device: "{error}: the port is in use, or you lack permission (on Linux, join the group dialout)"
            )
        }
        Err(error) => {
            bail!(
                Device: "cannot open it as a serial port (a device is qemu, qemu:BOARD or a port): {error}"
            )
        }
    }
}

/// The ports of the Picos that are plugged in and run the instrument program. None is opened.
pub fn list_picos() -> Result<Vec<Device>> {
    // serialport would panic without this directory, which some containers lack.
    if cfg!(target_os = "linux") && !std::path::Path::new("/sys/class/tty").is_dir() {
        return Ok(Vec::new());
    }
    let list_error = |error| format_error!(Device: "cannot list the serial ports: {error}");
    Ok(filter_picos(serialport::available_ports().map_err(list_error)?))
}

pub fn filter_picos(ports: Vec<SerialPortInfo>) -> Vec<Device> {
    let is_pico = |port: &SerialPortInfo| {
        let SerialPortType::UsbPort(usb) = &port.port_type else { return false };
        // macOS lists each port as /dev/cu.* and /dev/tty.*. Opening the second waits for a carrier
        // signal.
        (usb.vid, usb.serial_number.as_deref()) == (PICO_USB_ID.0, Some(PICO_USB_ID.1))
            && !port.port_name.starts_with("/dev/tty.")
    };
    ports.into_iter().filter(is_pico).map(|port| Device::Port(port.port_name)).collect()
}

pub fn find_single_pico() -> Result<Device> {
    match &list_picos()?[..] {
        [only] => Ok(only.clone()),
        [] => {
            bail!(Device: "no Pico with the instrument program was found: name its port with {OPT_DEVICE}")
        }
        several => {
            let names: Vec<_> = several.iter().map(Device::to_string).collect();
            bail!(Device: "there are Picos on {}: choose one with {OPT_DEVICE}", names.join(" and "))
        }
    }
}

/// Starts the instrument program under QEMU. Its UART is a loopback socket, which every system has.
pub fn start_emulator(board: Board) -> Result<(TcpStream, Qemu)> {
    let image = Build::package("instrument").image(board)?;
    let socket_error = |error| format_error!(Device: "cannot connect to QEMU's UART: {error}");
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).map_err(socket_error)?;
    listener.set_nonblocking(true).map_err(socket_error)?;
    let serial = format!("tcp:{},nodelay=on", listener.local_addr().map_err(socket_error)?);
    let mut qemu = Qemu::start_in_new_process_group(
        &image,
        Options { argument: None, serial: Some(&serial) },
    )?;
    let started = Instant::now();
    let stream = loop {
        match listener.accept() {
            Ok((stream, _)) => break stream,
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            Err(error) => return Err(socket_error(error)),
        }
        qemu.poll_failure().map_or(Ok(()), Err)?;
        ensure!(started.elapsed() < START_TIMEOUT, Device: "QEMU did not start within {START_TIMEOUT:?}");
    };
    Ok((set_timeouts(stream).map_err(socket_error)?, qemu))
}

fn set_timeouts(stream: TcpStream) -> io::Result<TcpStream> {
    stream.set_nonblocking(false)?;
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(READ_TIMEOUT))?;
    stream.set_write_timeout(Some(READ_TIMEOUT))?;
    Ok(stream)
}
