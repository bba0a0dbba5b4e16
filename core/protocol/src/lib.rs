//! The serial protocol between `lbsda` and the instrument program, defined once for both ends.
//!
//! The host sends a [`Request`] and retransmits it until the [`Reply`] arrives. The board's
//! [`Responder`] ensures that each is executed once. `docs/protocol.md` has the details.
#![no_std]
#![deny(missing_docs, unsafe_code)]

mod frame;
mod layout;
mod message;
mod pulses;
mod responder;
mod tracking;

pub use frame::{Decoder, Frame, Header, MAX_FRAME, Received, VERSION, encode};
pub use layout::{Form, Layout, Limits, Set, Streaming, TALLY_BYTES};
pub use message::{
    Counts, Detector, Events, Fitted, Numbers, Progress, Refusal, Reply, Request, Source,
};
pub use pulses::{Coincidences, Counted, Counting, Description, Fault, Patterns};
pub use responder::{Action, Responder};
pub use tracking::{Fidelity, HalfLife, Totals, Tracked, Tracking, Update};

/// The UART's baud rate, with 8 data bits, no parity and one stop bit.
pub const BAUD: u32 = 115_200;

/// The events that [`Detector::Simulated`] draws in each second of the board's time. Under QEMU that
/// leaves 780 instructions for each.
pub const SIMULATED_RATE: u32 = 10_000;
