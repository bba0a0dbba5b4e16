//! Values that are not counts: rates, shapes and scaled curves.

use crate::detector::{DETECTOR, template_rates};
use crate::files::{Files, assert_near, get_component_values, has_warning, join_values};
use crate::random::Random;

const COMMAND: &str = "unmix @s.csv --template @t.csv";
const WITH_TIMES: &str = "unmix @s.csv --template @t.csv --live-time 300 --live-time t=300";
/// A column's header, and the factor on its counts.
type Encoding<'a> = (&'a str, f64);
const COUNTS: Encoding = ("counts", 1.0);
const RATES: [Encoding; 3] =
    [("cps", 1.0 / 300.0), ("Count rate", 1.0 / 300.0), ("counts (1/min)", 0.2)];

fn format_column((header, factor): Encoding, counts: &[f64]) -> String {
    format!("{header}\n{}", join_values(counts.iter().map(|n| format!("{:.6e}", n * factor)), "\n"))
}

fn write_files(sample: Encoding, template: Encoding) -> Files {
    let measure = |seed| DETECTOR.measure(template_rates(1), 300.0, &mut Random::new(seed));
    Files::new()
        .with("s.csv", format_column(sample, &measure(1)))
        .with("t.csv", format_column(template, &measure(2)))
}

#[test]
fn rates_with_live_time_equal_counts() {
    let expected = write_files(COUNTS, COUNTS).json(WITH_TIMES);
    for rates in RATES {
        assert_eq!(
            write_files(rates, rates).json(WITH_TIMES)["components"],
            expected["components"]
        );
    }
    let unnamed =
        write_files(COUNTS, ("y", 1.0 / 300.0)).json(&format!("{WITH_TIMES} --values t=rates"));
    assert_eq!(unnamed["components"], expected["components"]);
}

#[test]
fn rejects_rates_without_live_time() {
    for rates in RATES {
        write_files(rates, COUNTS).assert_command_rejected(COMMAND, "s.csv holds rates");
        write_files(COUNTS, rates).assert_command_rejected(COMMAND, "t.csv holds rates");
    }
}

#[test]
fn rejects_component_with_unknown_noise() {
    for template in [("counts", 1.0 / 300.0), ("y", 1.3e-6), ("y", 0.11), ("y (a.u.)", 20.0)] {
        for command in [COMMAND, "unmix @s.csv --template @s.csv --background @t.csv"] {
            write_files(COUNTS, template)
                .assert_command_rejected(command, "so its noise is unknown");
        }
    }
}

#[test]
fn values_option_declares_fractional_counts() {
    let files = write_files(("counts", 1.001), ("counts", 1.001));
    let result = files.json(&format!("{COMMAND} --values counts --values t=counts"));
    assert_near(
        &get_component_values(&result, "sigma"),
        &get_component_values(&write_files(COUNTS, COUNTS).json(COMMAND), "sigma"),
        1e-4,
    );
}

#[test]
fn shape_template_has_no_noise() {
    let shape: Vec<_> = (0..64).map(|i| (-f64::from(i) / 20.0).exp()).collect();
    let counts: Vec<_> = shape.iter().map(|x| (1e4 * x).round()).collect();
    let files = Files::new()
        .with("s.csv", join_values(&counts, "\n"))
        .with("t.csv", format_column(("y", 1.0), &shape));
    let result = files.json(&format!("{COMMAND} --values t=shape"));
    assert_near(&get_component_values(&result, "amplitude"), &[1e4], 1.0);
    assert_near(
        &get_component_values(&result, "sigma"),
        &[1e4 / counts.iter().sum::<f64>().sqrt()],
        0.1,
    );
}

#[test]
fn normalised_sample_gives_only_amplitudes() {
    for sample in [("counts", 1.3e-3), ("counts", 7.7), ("Intensity (a.u.)", 40.0)] {
        let result = write_files(sample, COUNTS).json(COMMAND);
        assert!(
            has_warning(&result, "no errors or decisions")
                && result["components"][0]["sigma"].is_null()
        );
        assert_near(&[get_component_values(&result, "amplitude")[0] / sample.1], &[1.0], 0.03);
    }
}
