//! These programs are linked but never run, so they get a minimal linker script.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    println!("cargo::rustc-link-search={}", out.display());
    println!("cargo::rerun-if-changed=build.rs");
    fs::write(out.join("link.x"), "ENTRY(_start);\nASSERT(DEFINED(_start), \"no entry\");\n")?;
    fs::write(out.join("defmt.x"), "")
}
