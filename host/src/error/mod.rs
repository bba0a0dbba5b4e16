//! The library's error type, and the messages of errors, warnings and notes.
//!
//! The code that detects an error sets its [`ErrorKind`]. Callers add context, which keeps the kind.
//!
//! ```
//! use host::error::{Context, Result, Spelling, ensure};
//!
//! fn check_live_time(seconds: f64) -> Result<()> {
//!     ensure!(seconds > 0.0, "{OPT_LIVE_TIME} must be positive, got {seconds}");
//!     Ok(())
//! }
//! let error = check_live_time(0.0).context("a--b.csv").unwrap_err();
//! assert_eq!(error.to_string(), "a--b.csv: --live-time must be positive, got 0");
//! assert_eq!(error.render(Spelling::Python), "a--b.csv: live_time must be positive, got 0");
//! ```

mod conversions;
mod macros;
mod message;
mod option_id;

use std::fmt::{self, Display};
use std::io;

pub use self::macros::{bail, ensure, format_error, message};
pub use self::message::{Message, Spelling};
pub use self::option_id::{OptionId, placeholders};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The category of an [`Error`], with its innermost message.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ErrorKind {
    /// The data or an option is invalid.
    #[error("{0}")]
    InvalidInput(Message),
    /// The input exceeds a limit on size or nesting.
    #[error("{0}")]
    LimitExceeded(Message),
    /// The operating system failed to read or write a file.
    #[error("{1}")]
    Io(io::ErrorKind, Message),
    /// A board or its emulator failed, or rejected a request.
    #[error("{0}")]
    Device(Message),
    /// The progress observer cancelled the work.
    #[error("cancelled")]
    Cancelled,
}

/// A cell of an input table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub file: String,
    /// The line number, from 1.
    pub line: u64,
    /// The column's label.
    pub column: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Frame {
    Location(Location),
    Message(Message),
}

#[derive(Clone, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    /// Innermost first.
    frames: Vec<Frame>,
}

/// An [`ErrorKind`] and its context. It is boxed to keep `Result` small in per-cell loops.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(Box<Details>);

impl Error {
    #[cold]
    pub fn new(kind: ErrorKind) -> Self {
        Self(Box::new(Details { kind, frames: Vec::new() }))
    }

    pub fn invalid_input(message: impl Display) -> Self {
        Self::new(ErrorKind::InvalidInput(Message::new(message)))
    }

    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    /// The innermost location, if one was attached.
    pub fn location(&self) -> Option<&Location> {
        self.0.frames.iter().find_map(|frame| match frame {
            Frame::Location(location) => Some(location),
            Frame::Message(_) => None,
        })
    }

    pub fn with_location(mut self, location: Location) -> Self {
        self.0.frames.push(Frame::Location(location));
        self
    }

    /// Prefixes the message with `context`.
    pub fn context(mut self, context: impl Display) -> Self {
        self.0.frames.push(Frame::Message(Message::new(context)));
        self
    }

    /// The whole message. `Display` uses [`Spelling::CommandLine`].
    pub fn render(&self, spelling: Spelling) -> String {
        Message::new(self).render(spelling)
    }
}

impl Display for Details {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        for frame in self.frames.iter().rev() {
            match frame {
                Frame::Location(Location { file, line, column }) => {
                    write!(formatter, "{file}, row {line}, {column}: ")?;
                }
                Frame::Message(message) => write!(formatter, "{message}: ")?,
            }
        }
        self.kind.fmt(formatter)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        Display::fmt(self, formatter)
    }
}

/// Adds context to an error, or converts `None` to [`ErrorKind::InvalidInput`].
pub trait Context<T>: Sized {
    fn with_context<C: Display>(self, context: impl FnOnce() -> C) -> Result<T>;

    fn context(self, context: impl Display) -> Result<T> {
        self.with_context(|| context)
    }
}

impl<T, E: Into<Error>> Context<T> for Result<T, E> {
    fn with_context<C: Display>(self, context: impl FnOnce() -> C) -> Result<T> {
        self.map_err(|error| error.into().context(context()))
    }
}

impl<T> Context<T> for Option<T> {
    fn with_context<C: Display>(self, context: impl FnOnce() -> C) -> Result<T> {
        self.ok_or_else(|| Error::invalid_input(context()))
    }
}

/// `Ok` with the error type fixed, for closures that use `?`.
pub fn ok<T>(value: T) -> Result<T> {
    Ok(value)
}
