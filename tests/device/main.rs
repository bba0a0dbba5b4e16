//! Tests of the firmware, the wire protocol and the commands for boards.

#[cfg(target_os = "linux")]
#[path = "../c/mod.rs"]
mod c;
#[allow(dead_code)]
#[path = "../support/cli.rs"]
mod cli;
#[path = "../support/data.rs"]
mod data;
#[cfg(unix)]
#[path = "../pico/mod.rs"]
mod pico;
#[path = "../support/random.rs"]
mod random;

mod agreement;
mod commands;
mod example;
mod frames;
mod instructions;
mod instrument;
mod link;
mod linking;
mod manual;
mod monitor;
mod noise;
mod problems;
mod recorded;
mod saving;
mod snapshot;
mod speed;
