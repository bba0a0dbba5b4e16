//! The commands, output and links of the README and the manual.
#![cfg(unix)]

use std::path::{Path, PathBuf};
use std::process::Command;

use rayon::prelude::*;

/// `tests/run` and `tests/install` test these commands.
const SKIPPED_COMMANDS: [&str; 4] = ["tests/run", "git clone", "cargo install", "pip install"];

fn repository_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn list_pages() -> Vec<PathBuf> {
    let manual =
        std::fs::read_dir(repository_root().join("docs")).unwrap().map(|file| file.unwrap().path());
    let manual = manual.filter(|path| path.extension().is_some_and(|kind| kind == "md"));
    manual.chain(["README.md", "CHANGELOG.md"].map(|name| repository_root().join(name))).collect()
}

/// Each `sh` block, with the `text` block that directly follows it.
fn extract_examples(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```sh\n").skip(1).map(|rest| {
        let (commands, rest) = rest.split_once("```").unwrap();
        let expected = rest.trim_start().strip_prefix("```text\n");
        (commands, expected.map_or("", |expected| expected.split_once("```").unwrap().0))
    })
}

fn run_script(commands: &str, directory: &Path) -> Result<String, String> {
    let script: Vec<_> = commands
        .lines()
        .filter(|line| !SKIPPED_COMMANDS.iter().any(|other| line.contains(other)))
        .collect();
    let tools = Path::new(env!("CARGO_BIN_EXE_lbsda")).parent().unwrap();
    let mut shell = Command::new("bash");
    // Cargo's package variables would make a nested cargo rebuild.
    for (name, _) in std::env::vars()
        .filter(|(name, _)| name.starts_with("CARGO_PKG") || name.starts_with("CARGO_MANIFEST"))
    {
        shell.env_remove(name);
    }
    shell.env("PATH", format!("{}:{}", tools.display(), std::env::var("PATH").unwrap()));
    let script = format!("exec 2>&1\n{}", script.join("\n"));
    let output =
        shell.current_dir(directory).args(["-euo", "pipefail", "-c", &script]).output().unwrap();
    let actual = String::from_utf8_lossy(&output.stdout).into_owned();
    if output.status.success() { Ok(actual) } else { Err(actual) }
}

/// A line's words, up to a gap or a time, whose digits vary between machines.
fn stable_words(line: &str) -> Vec<&str> {
    let is_timed = ["s)", "s),"].iter().any(|unit| line.ends_with(unit));
    let line = if is_timed { line.rsplit_once('(').map_or(line, |(start, _)| start) } else { line };
    line.split_whitespace().take_while(|word| !["within", "…"].contains(word)).collect()
}

fn collect_failures(page: &Path) -> Vec<String> {
    // The files that the commands write stay out of the checkout.
    let scratch = tempfile::tempdir().unwrap();
    for directory in ["docs", "firmware-example", "tests"] {
        std::os::unix::fs::symlink(
            repository_root().join(directory),
            scratch.path().join(directory),
        )
        .unwrap();
    }
    let check_example = |(commands, expected): (&str, &str)| {
        let actual = match run_script(commands, scratch.path()) {
            Ok(actual) => actual,
            Err(actual) => {
                return Some(format!("{}:\n{commands}fails:\n{actual}", page.display()));
            }
        };
        let is_in_output = |expected: &&str| {
            actual.lines().any(|line| stable_words(line).starts_with(&stable_words(expected)))
        };
        let missing = expected.lines().find(|expected| !is_in_output(expected))?;
        Some(format!("{}:\n{commands}does not print\n{missing}\nbut\n{actual}", page.display()))
    };
    extract_examples(&std::fs::read_to_string(page).unwrap()).filter_map(check_example).collect()
}

#[test]
#[ignore = "needs QEMU, a C compiler for Arm, and Node.js"]
fn shell_examples_print_documented_output() {
    let readme = std::fs::read_to_string(repository_root().join("README.md")).unwrap();
    assert!(extract_examples(&readme).any(
        |(run, expected)| run.contains("firmware-example/run") && expected.contains("fidelity")
    ));
    let failures: Vec<_> =
        list_pages().par_iter().flat_map(|page| collect_failures(page)).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

/// GitHub's anchor for a heading.
fn format_anchor(heading: &str) -> String {
    let kept = heading.trim_start_matches('#').trim().chars();
    let kept = kept.filter(|letter| letter.is_alphanumeric() || " -_".contains(*letter));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}

#[test]
fn links_resolve() {
    let mut broken = Vec::new();
    for page in list_pages() {
        let text = std::fs::read_to_string(&page).unwrap();
        let prose: String = text.split("```").step_by(2).collect();
        let links = prose.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.starts_with("https://")) {
            let (file, name) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = || {
                let text = std::fs::read_to_string(&target).unwrap();
                text.lines().any(|line| line.starts_with('#') && format_anchor(line) == name)
            };
            if !(target.exists() && (name.is_empty() || has_heading())) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}
