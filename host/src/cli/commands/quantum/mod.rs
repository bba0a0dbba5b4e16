//! `tomo`, `homodyne`, `process` and `simulate`.

pub(crate) mod apparatus;
pub mod homodyne;
pub mod process;
mod results;
pub mod simulate;
pub mod tomo;
