//! Gives the linker the chosen chip's memory map.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let chip = if cfg!(feature = "stm32f405") {
        "stm32f405"
    } else if cfg!(feature = "nrf51") {
        "nrf51"
    } else if cfg!(feature = "pico") {
        "rp2040"
    } else if cfg!(feature = "pico2") {
        "rp2350"
    } else {
        // cortex-m-rt asks for this file, which a chip's register crate would supply.
        fs::write(out.join("device.x"), "")?;
        "mps2"
    };
    let memory = fs::read_to_string(format!("memory/{chip}.x"))?;
    let handlers = fs::read_to_string("memory/handlers.x")?;
    fs::write(out.join("memory.x"), memory + &handlers)?;
    println!("cargo::rustc-link-search={}", out.display());
    println!("cargo::rerun-if-changed=memory");
    Ok(())
}
