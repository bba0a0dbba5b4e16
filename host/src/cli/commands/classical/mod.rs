//! `unmix`, `kelly` and `permanent`.

pub mod kelly;
pub mod permanent;
mod sources;
pub mod unmix;
