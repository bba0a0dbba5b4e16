//! Live measurements with a board: counts for a table of settings, and the tracked estimate.

mod counts;
mod load;
mod model;
mod monitor;
mod options;
pub mod reading;
mod settings;
mod source;

pub use lbsda_protocol::HalfLife;

pub use self::counts::CountsTable;
pub use self::model::TrackingModel;
pub use self::monitor::Monitor;
pub use self::options::{MonitorOptions, parse_half_life};
pub use self::reading::Reading;
pub use self::settings::Setting;
pub use self::source::ModelSource;
