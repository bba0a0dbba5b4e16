//! Starts an emulated Pico.

use std::io::{BufRead, BufReader, Lines};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::LazyLock;

use host::device::firmware::find_workspace;
use host::device::instrument::{Device, Instrument};
use serde_json::Value;
use tempfile::TempDir;

/// Scenario times are in nanoseconds.
pub const MILLISECOND: f64 = 1e6;

/// `firmware-example/pico`, once the image is built and the emulator is installed.
pub static PICO_DIRECTORY: LazyLock<PathBuf> = LazyLock::new(|| {
    let pico = find_workspace().unwrap().join("pico");
    let output = Command::new(pico.join("emulate")).stdin(Stdio::null()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    pico
});

pub struct Pico {
    /// For `--device`.
    pub port: String,
    directory: TempDir,
    events: Lines<BufReader<ChildStdout>>,
    /// The emulator ends when this closes its standard input.
    process: Child,
}

impl Pico {
    pub fn start(scenario: Value) -> Self {
        let directory = TempDir::new().unwrap();
        std::fs::write(directory.path().join("scenario.json"), scenario.to_string()).unwrap();
        let mut process = Command::new("node")
            .args(
                ["emulator/main.js", "../target/lbsda-pico.uf2"]
                    .map(|path| PICO_DIRECTORY.join(path)),
            )
            .arg(directory.path().join("scenario.json"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let events = BufReader::new(process.stdout.take().unwrap()).lines();
        let mut pico = Self { port: String::new(), directory, events, process };
        pico.port = pico.wait_for_event("device")["device"].as_str().unwrap().to_owned();
        pico
    }

    pub fn connect(&self) -> Instrument {
        Instrument::connect(&Device::Port(self.port.clone())).unwrap()
    }

    /// Waits for the emulator's next report that has this key.
    pub fn wait_for_event(&mut self, key: &str) -> Value {
        let mut events = (&mut self.events).map(|line| line.unwrap().parse::<Value>().unwrap());
        events.find(|event| event.get(key).is_some()).expect("the emulator has exited")
    }

    pub fn path(&self, name: &str) -> String {
        self.directory.path().join(name).display().to_string()
    }

    pub fn write_file(&self, name: &str, contents: &str) -> String {
        std::fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }
}

impl Drop for Pico {
    fn drop(&mut self) {
        self.process.wait().unwrap();
    }
}
