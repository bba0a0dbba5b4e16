//! Prints the header. In `core/c`, `cargo run -p header > include/lbsda.h` brings it up to date.

use std::error::Error;
use std::path::Path;

fn main() -> Result<(), Box<dyn Error>> {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut config = cbindgen::Config::from_file(directory.join("cbindgen.toml"))?;
    config.after_includes = Some(std::fs::read_to_string(directory.join("macros.h"))?);
    let builder = cbindgen::Builder::new().with_config(config);
    builder.with_src(directory.join("../src/lib.rs")).generate()?.write(std::io::stdout());
    Ok(())
}
