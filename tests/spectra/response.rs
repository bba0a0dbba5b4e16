//! `run_unmix` with a response matrix.

use serde_json::Value;

use crate::files::{
    Files, assert_near, detected, get_component_values, has_warning, join_values, number, table,
};

fn files(counts: &str, response: &str) -> Files {
    Files::new().with("n.csv", counts.replace(' ', "\n")).with("r.csv", response.replace(' ', "\n"))
}

fn run_unmix(counts: &str, response: &str, options: &str) -> Value {
    files(counts, response).json(&format!("unmix @n.csv --response @r.csv {options}"))
}

#[test]
fn separate_peaks_have_poisson_errors() {
    let result = run_unmix("400 90 0", "a,b,c 2,0,0 0,10,0 0,0,1", "--live-time 10");
    assert_near(&get_component_values(&result, "amplitude"), &[200.0, 9.0, 0.0], 1e-6);
    assert_near(&get_component_values(&result, "sigma"), &[10.0, 0.9487, 1.0], 1e-3);
    assert_near(&get_component_values(&result, "rate"), &[40.0, 9.0, 0.0], 1e-6);
    assert_eq!(detected(&result), [true, true, false]);
    // The exact 95% limit for no counts is 3.0.
    assert_near(&[number(&result["components"][2]["upper_limit"])], &[3.0], 0.01);
}

#[test]
fn adds_known_background_to_prediction() {
    for option in [
        "--known-background 10",
        "--known-background @b.csv",
        "--background @b.csv --values b=shape",
    ] {
        let files = files("110 60 10", "a 2 1 0").with("b.csv", "10\n10\n10.000001");
        let result = files.json(&format!("unmix @n.csv --response @r.csv {option}"));
        assert_near(&get_component_values(&result, "amplitude"), &[50.0, 1.0], 1e-4);
        assert!(number(&result["deviance"]) < 1e-6);
    }
}

#[test]
fn counts_below_known_background_give_zero() {
    let result = run_unmix("3 2 4", "a 2 1 0", "--known-background 10");
    assert_eq!((get_component_values(&result, "amplitude")[0], detected(&result)[0]), (0.0, false));
}

#[test]
fn measured_background_adds_noise() {
    let files = files("500", "a 1").with("b.csv", "400");
    let command =
        "unmix @n.csv --response @r.csv --background @b.csv --live-time 1 --live-time b=2";
    let result = files.json(command);
    assert_near(&get_component_values(&result, "amplitude"), &[300.0, 1.0], 1e-4);
    assert_near(&get_component_values(&result, "sigma")[..1], &[600f64.sqrt()], 1e-3);
    // Li and Ma's significance of 500 counts on the source and 400 off it in twice the time.
    let li_ma = 2.0 * (500.0 * (3.0 * 500.0 / 900f64).ln() + 400.0 * (1.5 * 400.0 / 900f64).ln());
    assert_near(&get_component_values(&result, "significance")[..1], &[li_ma.sqrt()], 1e-4);
}

#[test]
fn false_alarm_rate_sets_threshold() {
    let is_detected = |rate: &str| {
        detected(&run_unmix("125", "a 1", &format!("--known-background 100 --false-alarm {rate}")))
            [0]
    };
    assert!(is_detected("0.01") && !is_detected("0.005"));
}

#[test]
fn zero_column_is_not_measurable() {
    let result = run_unmix("10 20", "a,b 1,0 2,0", "");
    assert_near(&get_component_values(&result, "amplitude"), &[10.0, 0.0], 1e-9);
    assert!(has_warning(&result, "b is not measurable"));
    assert_eq!(result["components"][1]["measurable"], false);
}

#[test]
fn groups_equal_columns() {
    let result = run_unmix("100 200 300", "a,b,c 1,1,0 2,2,0 0,0,1", "");
    let amplitudes = get_component_values(&result, "amplitude");
    assert_near(&[amplitudes[0] + amplitudes[1], amplitudes[2]], &[100.0, 300.0], 1e-4);
    assert!(has_warning(&result, "a and b cannot be told apart"), "{result}");
    assert_eq!(detected(&result), [false, false, true]);
    assert!(number(&result["components"][0]["upper_limit"]) > 100.0);
}

#[test]
fn printed_upper_limit_is_rounded_up() {
    for counts in 105..117 {
        let (files, command) = (
            files(&counts.to_string(), "a 1"),
            "unmix @n.csv --response @r.csv --known-background 100",
        );
        let text = files.text(command);
        let printed: f64 =
            text.split("below ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
        let limit = number(&files.json(command)["components"][0]["upper_limit"]);
        assert!((limit..limit + 1.0).contains(&printed), "{limit}: {text}");
    }
}

#[test]
fn gap_covers_column_normalisation() {
    let result = run_unmix("3000000000000 1000000000000", "a 3 1", "");
    assert!(number(&result["gap"]) >= 7.0 * f64::EPSILON * 4e12, "{result}");
}

#[test]
fn excess_scatter_inflates_errors() {
    // The counts alternate by 1.18 standard deviations, which is significant at 1% but not at 0.1%.
    let result = run_unmix(&"10118 9882 ".repeat(50), &table(&[vec![1.0; 100]]), "");
    let deviance = number(&result["deviance"]);
    let expected = 10.0 * lbsda_core::GoodnessOfFit::from_chi_squared(deviance, 99.0).inflation;
    assert_near(&get_component_values(&result, "sigma"), &[expected], 0.01);
}

#[test]
fn rejects_zero_row_only_with_counts() {
    assert_near(
        &get_component_values(&run_unmix("5 0 5", "a 1 0 1", ""), "amplitude"),
        &[5.0],
        1e-9,
    );
    files("5 1 5", "a 1 0 1").assert_command_rejected("unmix @n.csv --response @r.csv", "row 2");
}

#[test]
fn handles_extreme_magnitudes() {
    let result = run_unmix("5000000001 16777217 1", "a,b 1e28,0 1e-300,1e-200 1e-270,0", "");
    assert_near(&get_component_values(&result, "counts"), &[5000000002.0, 16777217.0], 1e-2);
    assert_near(&[get_component_values(&result, "amplitude")[1] / 1e200], &[16777217.0], 1e-2);
}

#[test]
fn excludes_overflow_bin() {
    let counts = join_values([100; 99].into_iter().chain([5000]), " ");
    let result = run_unmix(&counts, &table(&[vec![1.0; 100]]), "");
    assert_near(&get_component_values(&result, "amplitude"), &[100.0], 1e-6);
    assert!(has_warning(&result, "overflow"));
}

#[test]
fn rejects_invalid_input() {
    for (counts, response, cause) in [
        ("0 0", "a 1 1", "has no counts"),
        ("1 2 3", "a 1 1", "has 3 channels, but"),
        ("1 2", "a 1 -1", "row 3, column 1 (\"a\"): -1 is negative"),
        ("1 2", "a 0 0", "no component"),
        ("1 2", "a 1e308 1e308", "out of range"),
    ] {
        files(counts, response).assert_command_rejected("unmix @n.csv --response @r.csv", cause);
    }
}

#[test]
fn report_escapes_component_names() {
    let files = files("100 200 300", "<script>x</script>,b 1,0 2,1 0,1");
    let text = files.text("unmix @n.csv --response @r.csv --report @out.html");
    assert!(text.contains("deviance") && text.contains("detected"), "{text}");
    let page = files.read("out.html");
    assert_eq!(page.matches("<svg").count(), 2);
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script>") && !page.contains("NaN"));
}

#[test]
fn report_never_overwrites_input() {
    let files = files("100 200", "a 1 2");
    files.assert_command_rejected("unmix @n.csv --response @r.csv --report @r.csv", "is an input");
}
