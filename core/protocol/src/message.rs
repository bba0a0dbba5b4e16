//! Requests and replies.

use core::fmt::{self, Write};

use heapless::{String, Vec};
use lbsda_core::Status;
use serde::{Deserialize, Serialize};

use crate::{Counted, Counting, Description, Layout, Limits, Patterns, Totals, Tracked};

/// As many numbers of a table or an estimate as one frame holds.
pub type Numbers = Vec<f32, 56>;
/// As many counts as one frame holds. They may be fractional, and are exact up to 2⁵³.
pub type Counts = Vec<f64, 28>;
/// As many events as one frame holds, each the index of its outcome.
pub type Events = Vec<u16, 76>;

/// A request from the host. The reply is [`Reply::Done`] or [`Reply::Refused`] unless another is named.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    /// Opens a session, and keeps the problem and its counts. Gets [`Reply::Limits`].
    Hello,
    /// Discards the problem, its counts and its estimates, and stops the detector.
    Reset,
    /// Resets, and begins a new problem. [`Request::Table`]s must follow until it is complete.
    Load(Layout),
    /// The next numbers of the operators, and then of the background.
    Table(Numbers),
    /// Part of one cycle of counts. The cycle is added when its last outcome arrives.
    Counts {
        /// The outcome of the first count: 0, or the one after the previous part's last.
        first: u32,
        /// The counts.
        counts: Counts,
    },
    /// Single events, in order.
    Events(Events),
    /// Chooses where the detector interrupt's events come from.
    Detect(Detector),
    /// Starts a certified fit of all counts so far. Counting continues while it runs.
    Fit {
        /// The gap to stop at, in nats.
        gap: f32,
        /// The estimate to start from, if any.
        start: Option<Source>,
    },
    /// Gets [`Reply::Progress`].
    Progress,
    /// Takes a snapshot of an estimate for [`Request::Read`].
    Estimate(Source),
    /// Gets [`Reply::Numbers`] of that snapshot, from this index.
    Read(u32),
    /// Gets [`Reply::Description`]. A board of release 0.1 supports neither this nor any later variant.
    Describe,
    /// Starts a Pico's pulse counter, or resumes it.
    Count(Counting),
    /// Stops the pulse counter. It keeps its totals.
    Pause,
    /// Takes a snapshot of the pulse counter's totals for [`Request::Patterns`]. Gets
    /// [`Reply::Counted`].
    Counted,
    /// Gets [`Reply::Patterns`]: the nonzero totals of that snapshot, from this pattern.
    Patterns(u8),
    /// Selects the tracker's outcomes that are being measured. An empty range pauses the counting.
    Select {
        /// The first selected outcome. A strobe's outcome 0 maps to it.
        first: u32,
        /// The number of selected outcomes.
        len: u32,
    },
    /// Gets [`Reply::Tracked`], and takes a snapshot of its state for [`Request::Read`].
    Tracked,
    /// Stops the detector, and has the tracker fit all counts at their full weight.
    Finish,
    /// Gets [`Reply::Totals`], from this outcome on.
    Totals(u32),
    /// Declares that the loaded operators cover all outcomes and sum to a multiple of the identity.
    /// A fit checks this, and then takes half as many steps and can prove a small gap at any count.
    Balanced,
}

/// One of the board's two estimates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    /// The streaming estimator's.
    Stream,
    /// The last completed fit's.
    Fit,
}

/// Where the interrupt's events come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Detector {
    /// A real board's input pins.
    Pins,
    /// Under QEMU, a timer. It draws in proportion to the counts so far, which are then discarded.
    Simulated {
        /// The seed of `lbsda_core::stream::default_rng`.
        seed: u64,
        /// The number of events to generate.
        events: u64,
    },
}

/// A reply from the board.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Reply {
    /// The request was executed.
    Done,
    /// The request was refused.
    Refused(Refusal),
    /// The board's limits.
    Limits(Limits),
    /// The counters and the fit's status since the problem was loaded.
    Progress(Progress),
    /// Part of an estimate.
    Numbers(Numbers),
    /// The board's optional features, and its last fault.
    Description(Description),
    /// The state of the pulse counter.
    Counted(Counted),
    /// Some of the pulse counter's totals. A reply that is not full is the last one.
    Patterns(Patterns),
    /// The tracker's latest estimate.
    Tracked(Tracked),
    /// The totals of a tracker's outcomes.
    Totals(Totals),
}

/// The counters and the fit's status since the problem was loaded.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// The events that the interrupt recorded and that were counted.
    pub detected: u64,
    /// The events that were dropped: the outcome does not exist or is impossible, or its counter was
    /// saturated.
    pub dropped: u64,
    /// Whether a fit is running.
    pub fitting: bool,
    /// The result of the last fit, unless there was none or another has started.
    pub fitted: Option<Result<Fitted, Refusal>>,
    /// The instructions that the streaming estimator took, where QEMU counted them.
    pub stream_instructions: u64,
    /// The bytes of stack that have never been used, up to 1,024.
    pub spare_stack: u16,
}

/// The result of a fit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fitted {
    /// The termination status.
    #[serde(with = "StatusEncoding")]
    pub status: Status,
    /// The proven gap, in nats.
    pub gap: f32,
    /// The counts that the estimate accounts for: all, unless there is a background.
    pub signal: f32,
    /// The steps taken.
    pub iterations: u32,
    /// Their instructions, where QEMU counted them.
    pub instructions: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Status")]
enum StatusEncoding {
    Certified,
    Running,
    RoundingFloor,
    IterationLimit,
}

/// The reason for rejecting a request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Refusal {
    /// The request is of another protocol version, or is unknown.
    NotUnderstood,
    /// The request's session or sequence number is not the one that the board expects.
    NoSession,
    /// The problem is beyond the board's [`Limits`].
    TooLarge,
    /// The request needs a complete problem, an estimate or a detector, and there is none.
    NotReady,
    /// A fit is running already.
    Busy,
    /// The data was rejected, with the text of an `lbsda_core::Error`.
    Invalid(String<64>),
}

impl From<lbsda_core::Error> for Refusal {
    fn from(error: lbsda_core::Error) -> Self {
        let mut text = String::new();
        // If the text does not fit, the refusal is sent without it.
        let _ = write!(text, "{error}");
        Self::Invalid(text)
    }
}

impl Refusal {
    /// A short description.
    pub fn reason(&self) -> &str {
        match self {
            Self::NotUnderstood => "the board does not support the request or its protocol version",
            Self::NoSession => "the board restarted, or another program took it over",
            Self::TooLarge => "the problem is too large for the board",
            Self::NotReady => "the request does not apply to the board or its loaded problem",
            Self::Busy => "a fit is already running on the board",
            Self::Invalid(reason) => reason,
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Invalid(reason) => {
                write!(f, "the board refused the data: {}", reason.escape_debug())
            }
            _ => f.write_str(self.reason()),
        }
    }
}

impl core::error::Error for Refusal {}
