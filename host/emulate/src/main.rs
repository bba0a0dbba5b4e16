use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use clap::Parser;
use lbsda_emulate::Error;

/// Run firmware under QEMU and print its defmt log. It serves as a cargo runner
#[derive(Parser)]
#[command(version)]
struct Command {
    #[command(flatten)]
    run: lbsda_emulate::Run,
}

fn main() -> ExitCode {
    let print = |line| Ok(writeln!(io::stdout(), "{line}")?);
    match Command::parse().run.stream_log(print) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Error::Io(error)) if error.kind() == ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}
