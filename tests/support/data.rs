//! Finds the public data sets, which are not part of this repository.

use std::path::{Path, PathBuf};

/// A file of the data sets, under `$LBSDA_DATA`. Panics if it is missing.
pub fn data_path(relative: &str) -> PathBuf {
    let beside_checkout = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data");
    let path =
        std::env::var_os("LBSDA_DATA").map_or_else(beside_checkout, PathBuf::from).join(relative);
    assert!(path.exists(), "{} is missing: point LBSDA_DATA at the data sets", path.display());
    path
}

#[allow(dead_code, reason = "not every test program reads JSON")]
pub fn read_json(path: &Path) -> serde_json::Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}
