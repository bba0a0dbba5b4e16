//! The host's end of a session, against mock boards.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use host::device::instrument::link::{Link, RetryPolicy};
use host::device::instrument::{Device, Instrument, connect};
use lbsda_protocol::*;
use serialport::{SerialPortInfo, SerialPortType, UsbPortInfo};

use crate::noise::{FAST_RETRY, NoisyTransport};

const SHORT_TIMEOUT: RetryPolicy =
    RetryPolicy { interval: Duration::from_millis(5), timeout: Duration::from_millis(50) };

/// A port whose other end responds to each write through a function.
struct MockPort<F>(F, VecDeque<u8>);

fn mock_port<F: FnMut(&[u8]) -> Vec<u8>>(respond: F) -> MockPort<F> {
    MockPort(respond, VecDeque::new())
}

impl<F: FnMut(&[u8]) -> Vec<u8>> Write for MockPort<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.1.extend((self.0)(bytes));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl<F> Read for MockPort<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.1.is_empty() { Err(ErrorKind::TimedOut.into()) } else { self.1.read(buffer) }
    }
}

/// Records the requests that it serves, and replies to each with their count.
#[derive(Default)]
struct MockBoard {
    responder: Responder,
    served: Vec<Request>,
}

fn connect_mock_board(board: Arc<Mutex<MockBoard>>) -> impl Read + Write {
    mock_port(move |bytes| {
        let MockBoard { responder, served } = &mut *board.lock().unwrap();
        let mut output = Vec::new();
        for &byte in bytes {
            match responder.push(byte) {
                Some(Action::Serve(request)) => {
                    served.push(request);
                    output.extend(responder.reply(&numbered_reply(served.len())));
                }
                Some(Action::Send(frame)) => output.extend(frame),
                None => {}
            }
        }
        output
    })
}

fn numbered_reply(number: usize) -> Reply {
    Reply::Numbers([number as f32].into_iter().collect())
}

#[test]
fn noisy_link_serves_each_request_once() {
    let board = Arc::<Mutex<MockBoard>>::default();
    let mut link =
        Link::new(Box::new(NoisyTransport::new(connect_mock_board(board.clone()), 1)), FAST_RETRY);
    let requests: Vec<_> =
        [Request::Hello].into_iter().chain((0..1000).map(Request::Read)).collect();
    for (index, request) in requests.iter().enumerate() {
        assert_eq!(link.call(request).unwrap(), numbered_reply(index + 1));
    }
    assert_eq!(board.lock().unwrap().served, requests);
}

#[test]
fn restart_invalidates_session() {
    let board = Arc::<Mutex<MockBoard>>::default();
    let connect = || Link::new(Box::new(connect_mock_board(board.clone())), FAST_RETRY);
    let (mut first, mut second) = (connect(), connect());
    assert_eq!(first.call(&Request::Hello).unwrap(), numbered_reply(1));
    assert_eq!(second.call(&Request::Hello).unwrap(), numbered_reply(2));
    assert_eq!(first.call(&Request::Reset).unwrap(), Reply::Refused(Refusal::NoSession));
    *board.lock().unwrap() = MockBoard::default();
    assert_eq!(second.call(&Request::Reset).unwrap(), Reply::Refused(Refusal::NoSession));
}

fn call_expecting_error(respond: impl FnMut(&[u8]) -> Vec<u8> + Send + 'static) -> String {
    Link::new(Box::new(mock_port(respond)), SHORT_TIMEOUT)
        .call(&Request::Hello)
        .unwrap_err()
        .to_string()
}

#[test]
fn unresponsive_port_times_out() {
    let unrelated_traffic = b"$GPGGA,123519,4807.038,N\r\n\0".repeat(1000);
    for message in [
        call_expecting_error(|_| Vec::new()),
        call_expecting_error(<[u8]>::to_vec),
        call_expecting_error(move |_| unrelated_traffic.clone()),
    ] {
        assert!(message.contains("is the instrument program running?"), "{message}");
    }
}

#[test]
fn reports_version_mismatch() {
    let message = call_expecting_error(|bytes| {
        let mut decoder = Decoder::default();
        let request = bytes.iter().find_map(|&byte| decoder.push::<Request>(byte)).unwrap().header;
        encode(Header { version: 200, is_reply: true, ..request }, &"anything").unwrap().to_vec()
    });
    assert!(message.contains("version 200"), "{message}");
}

#[test]
fn first_release_board_gets_reflash_message() {
    // Release 0.1 answers `Hello`, and does not understand `Describe`.
    let limits = Limits {
        matrix_dim: 4,
        simplex_dim: 16,
        bytes: 3072,
        detector_outcomes: 64,
        emulated: false,
    };
    let port = mock_port(move |bytes| {
        let mut decoder = Decoder::default();
        let Received { header, message } =
            bytes.iter().find_map(|&byte| decoder.push(byte)).unwrap();
        let reply = match message {
            Some(Request::Hello) => Reply::Limits(limits),
            _ => Reply::Refused(Refusal::NotUnderstood),
        };
        encode(Header { is_reply: true, ..header }, &reply).unwrap().to_vec()
    });
    let error = Instrument::from_transport(port, SHORT_TIMEOUT).err().unwrap();
    assert!(error.to_string().contains("flash it again"), "{error}");
}

#[test]
fn finds_only_picos_with_instrument_program() {
    let usb = |name: &str, vid, serial: &str| SerialPortInfo {
        port_name: name.into(),
        port_type: SerialPortType::UsbPort(UsbPortInfo {
            vid,
            pid: 0x000a,
            serial_number: Some(serial.into()),
            manufacturer: None,
            product: None,
        }),
    };
    let ports = vec![
        SerialPortInfo { port_name: "/dev/ttyS0".into(), port_type: SerialPortType::Unknown },
        usb("/dev/ttyACM0", 0x2e8a, "E66038B7"),
        usb("/dev/ttyACM1", 0x0d28, "LBSDA"),
        usb("/dev/tty.usbmodemLBSDA1", 0x2e8a, "LBSDA"),
        usb("/dev/cu.usbmodemLBSDA1", 0x2e8a, "LBSDA"),
    ];
    assert_eq!(connect::filter_picos(ports), [Device::Port("/dev/cu.usbmodemLBSDA1".into())]);
}
