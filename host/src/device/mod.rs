//! Boards: the instrument link, live tracking, firmware tables and benchmarks under QEMU.

pub mod bench;
pub mod c_bench;
pub mod c_program;
pub mod c_table;
mod calibration;
pub mod fit_bench;
pub mod instrument;
pub mod live;
pub mod rust_table;
mod solver;
mod source_text;

pub use self::calibration::Calibration;

pub use lbsda_emulate::{Board, firmware, qemu};
