//! Input files for the binary, and accessors for its JSON output.

use std::fmt::Display;

use serde_json::Value;
use tempfile::TempDir;

use crate::cli;

/// A temporary directory. In a command line, `@name` is the file of that name in it.
pub struct Files(TempDir);

impl Files {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        std::fs::write(self.0.path().join(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn arguments(&self, command: &str) -> Vec<String> {
        let directory = format!("{}/", self.0.path().display());
        command.split_whitespace().map(|word| word.replace('@', &directory)).collect()
    }

    pub fn json(&self, command: &str) -> Value {
        cli::run_json(self.arguments(command))
    }

    pub fn text(&self, command: &str) -> String {
        let output = cli::lbsda(self.arguments(command));
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    pub fn assert_command_rejected(&self, command: &str, cause: &str) {
        let message = cli::run_expecting_error(self.arguments(command));
        assert!(message.contains(cause), "expected {cause:?} in: {message}");
    }
}

pub fn join_values(values: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    values.into_iter().map(|value| value.to_string()).collect::<Vec<_>>().join(separator)
}

/// A table with these columns, named c0, c1 and so on.
pub fn table(columns: &[Vec<f64>]) -> String {
    let header = join_values((0..columns.len()).map(|k| format!("c{k}")), ",");
    let row = |i: usize| join_values(columns.iter().map(|column| format!("{:e}", column[i])), ",");
    format!("{header}\n{}", join_values((0..columns[0].len()).map(row), "\n"))
}

#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}

pub fn numbers(list: &Value) -> Vec<f64> {
    list.as_array().unwrap().iter().map(number).collect()
}

/// Returns one number of each component in the output of `unmix`.
pub fn get_component_values(result: &Value, key: &str) -> Vec<f64> {
    result["components"].as_array().unwrap().iter().map(|found| number(&found[key])).collect()
}

pub fn detected(result: &Value) -> Vec<bool> {
    let components = result["components"].as_array().unwrap();
    components.iter().map(|found| found["detected"].as_bool().unwrap()).collect()
}

pub fn has_warning(result: &Value, text: &str) -> bool {
    result["warnings"].as_array().unwrap().iter().any(|w| w.as_str().unwrap().contains(text))
}

#[track_caller]
pub fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    let is_near = |(found, expected): (&f64, &f64)| (found - expected).abs() <= tolerance;
    let all_near = found.len() == expected.len() && found.iter().zip(expected).all(is_near);
    assert!(all_near, "{found:?} is not within {tolerance} of {expected:?}");
}
