//! The command line: arguments, input paths and output.

pub mod commands;
pub mod files;
pub mod output;
