//! Declares the module `table`: the file that `$LBSDA_TABLE` names, or the two-photon example's.

use std::path::{PathBuf, absolute};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let table = absolute(env::var_os("LBSDA_TABLE").unwrap_or("../../src/james.rs".into()))?;
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    println!("cargo::rerun-if-env-changed=LBSDA_TABLE");
    fs::write(out.join("table.rs"), format!("#[path = {table:?}]\npub mod table;\n"))
}
