//! Conversions from the errors of other crates.

use std::error::Error as StdError;
use std::{io, iter};

use super::{Error, ErrorKind, Message};

/// The messages of `error` and its sources, joined by colons.
fn describe_chain(error: &dyn StdError) -> Message {
    let chain = iter::successors(Some(error), |&error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ").into()
}

impl From<io::Error> for Error {
    /// Decoders report malformed data as an `io::Error` without an operating system code.
    fn from(error: io::Error) -> Self {
        let message = describe_chain(&error);
        Self::new(match error.raw_os_error() {
            Some(_) => ErrorKind::Io(error.kind(), message),
            None => ErrorKind::InvalidInput(message),
        })
    }
}

impl From<lbsda_emulate::Error> for Error {
    fn from(error: lbsda_emulate::Error) -> Self {
        let message = Message::new(&error);
        Self::new(match error {
            lbsda_emulate::Error::Read(_, cause) => ErrorKind::Io(cause.kind(), message),
            lbsda_emulate::Error::InvalidImage(_) => ErrorKind::InvalidInput(message),
            _ => ErrorKind::Device(message),
        })
    }
}

macro_rules! convert_errors {
    ($kind:ident: $($source:ty,)+) => {$(
        impl From<$source> for Error {
            fn from(error: $source) -> Self {
                Self::new(ErrorKind::$kind(describe_chain(&error)))
            }
        }
    )+};
}

convert_errors! {
    InvalidInput:
    calamine::OdsError,
    calamine::XlsxError,
    csv::Error,
    csv::IntoInnerError<csv::Writer<Vec<u8>>>,
    ctrlc::Error,
    lbsda_core::Error,
    plotters::drawing::DrawingAreaErrorKind<io::Error>,
    quick_xml::Error,
    quick_xml::events::attributes::AttrError,
    rand_distr::PoissonError,
    rayon::ThreadPoolBuildError,
    serde_json::Error,
    std::fmt::Error,
    std::num::ParseFloatError,
    std::num::ParseIntError,
    std::num::TryFromIntError,
    std::string::FromUtf8Error,
    zip::result::ZipError,
}

convert_errors! {
    Device:
    lbsda_protocol::Refusal,
    serialport::Error,
}
