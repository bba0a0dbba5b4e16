//! The options that messages refer to.

use std::{fmt, ptr};

macro_rules! define_options {
    ($($variant:ident $placeholder:ident $flag:literal,)+) => {
        /// An option of the command line, and the Python keyword of the same name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum OptionId { $($variant,)+ }

        /// The names by which the format strings of [`message!`](super::message) refer to options.
        pub mod placeholders {
            $(pub const $placeholder: super::OptionId = super::OptionId::$variant;)+
        }

        /// A `static`, so that each flag has one address.
        static FLAGS: &[(OptionId, &str)] = &[$((OptionId::$variant, $flag),)+];
    };
}

define_options! {
    AlarmBelow OPT_ALARM_BELOW "--alarm-below",
    Background OPT_BACKGROUND "--background",
    Batch OPT_BATCH "--batch",
    Cash OPT_CASH "--cash",
    Channels OPT_CHANNELS "--channels",
    Column OPT_COLUMN "--column",
    Counts OPT_COUNTS "--counts",
    Crosstalk OPT_CROSSTALK "--crosstalk",
    DarkRate OPT_DARK_RATE "--dark-rate",
    DeadTime OPT_DEAD_TIME "--dead-time",
    Decimal OPT_DECIMAL "--decimal",
    Device OPT_DEVICE "--device",
    Drift OPT_DRIFT "--drift",
    Efficiency OPT_EFFICIENCY "--efficiency",
    Every OPT_EVERY "--every",
    FalseAlarm OPT_FALSE_ALARM "--false-alarm",
    FitGain OPT_FIT_GAIN "--fit-gain",
    Force OPT_FORCE "--force",
    Format OPT_FORMAT "--format",
    Gate OPT_GATE "--gate",
    HalfLife OPT_HALF_LIFE "--half-life",
    IntegrationTime OPT_INTEGRATION_TIME "--integration-time",
    KnownBackground OPT_KNOWN_BACKGROUND "--known-background",
    LiveTime OPT_LIVE_TIME "--live-time",
    MaxPhotons OPT_MAX_PHOTONS "--max-photons",
    MeasurementIndices OPT_MEASUREMENT_INDICES "--measurement-indices",
    Method OPT_METHOD "--method",
    Minimal OPT_MINIMAL "--minimal",
    Noise OPT_NOISE "--noise",
    Output OPT_OUTPUT "--output",
    Precision OPT_PRECISION "--precision",
    Prices OPT_PRICES "--prices",
    Prior OPT_PRIOR "--prior",
    Qubits OPT_QUBITS "--qubits",
    ReadoutError OPT_READOUT_ERROR "--readout-error",
    RealTime OPT_REAL_TIME "--real-time",
    Relatives OPT_RELATIVES "--relatives",
    Resamples OPT_RESAMPLES "--resamples",
    Returns OPT_RETURNS "--returns",
    RowOrder OPT_ROW_ORDER "--row-order",
    SharedDates OPT_SHARED_DATES "--shared-dates",
    Steps OPT_STEPS "--steps",
    Stream OPT_STREAM "--stream",
    Target OPT_TARGET "--target",
    TestPulses OPT_TEST_PULSES "--test-pulses",
    Values OPT_VALUES "--values",
    Window OPT_WINDOW "--window",
}

impl OptionId {
    /// The command line's spelling, such as `--live-time`.
    pub fn flag(self) -> &'static str {
        FLAGS[self as usize].1
    }

    /// Python's spelling, such as `live_time`.
    pub fn keyword(self) -> String {
        self.flag().trim_start_matches('-').replace('-', "_")
    }

    /// Recognises the slice that `Display` writes. It compares addresses and not contents, so that
    /// user text never matches.
    pub(super) fn from_flag_address(text: &str) -> Option<Self> {
        FLAGS.iter().find(|(_, flag)| ptr::eq(*flag, text)).map(|&(id, _)| id)
    }
}

impl fmt::Display for OptionId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.flag())
    }
}
