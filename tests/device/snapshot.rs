//! Recorded results, in `snapshots/`. `LBSDA_REFRESH=1 cargo test --test device snapshot -- --ignored`
//! records them anew.

use std::path::Path;

use host::device::firmware::{find_workspace, read_toolchain};

/// What was recorded under this name, unless it is being refreshed to `found` now.
pub fn recorded(name: &str, found: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/device/snapshots").join(name);
    if std::env::var_os("LBSDA_REFRESH").is_some() {
        std::fs::write(&path, found).unwrap();
    }
    std::fs::read_to_string(&path).unwrap()
}

/// Asserts that each count is within 2% of the recorded one, which must be of the pinned compiler.
pub fn assert_instructions(name: &str, counts: &[(String, u64)]) {
    let compiler = format!("rustc {}", read_toolchain(&find_workspace().unwrap()).unwrap());
    let lines: String = counts.iter().map(|(name, count)| format!("{name} {count}\n")).collect();
    let recorded = recorded(name, &format!("{compiler}\n{lines}"));
    let (recorded_by, recorded) = recorded.split_once('\n').unwrap();
    assert_eq!(recorded.lines().count(), counts.len(), "the list of benchmarks has changed");
    assert_eq!(recorded_by, compiler, "{name} is of another compiler");
    for (line, (name, count)) in recorded.lines().zip(counts) {
        let then: u64 = line.strip_prefix(name).expect("the same names").trim().parse().unwrap();
        assert!(
            count.abs_diff(then) * 50 <= then,
            "{name} took {then}, and now {count}: see snapshot.rs"
        );
    }
}
