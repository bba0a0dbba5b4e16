//! `lbsda emulate`.

use crate::cli::output::{CommandStatus, print};
use crate::error::Result;

/// Run firmware under QEMU and print its defmt log. It also serves as a cargo runner
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lbsda emulate
  lbsda emulate --board microbit target/thumbv6m-none-eabi/release/my-firmware")]
pub struct Emulate {
    #[command(flatten)]
    run: lbsda_emulate::Run,
}

impl Emulate {
    pub fn run(self) -> Result<CommandStatus> {
        self.run.stream_log(print)?;
        Ok(CommandStatus::Done)
    }
}
