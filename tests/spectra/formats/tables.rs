//! Spectra and responses as tables.

use super::{assert_parse_rejected, parse, spectrum};
use crate::files::{Files, assert_near, get_component_values, join_values};

#[test]
fn finds_counts_column() {
    for text in [
        "5\n7\n9",
        "0,5\n1,7\n2,9",
        "1 5\n2 7\n3 9",
        "t\tphotons\n0.1\t5\n0.2\t7\n0.3\t9",
        "Counts;Channel\n5;0\n7;1\n9;2",
        ",sample\n0,5\n1,7\n2,9",
        "Channel,Energy (keV),Counts,Note\n0,1,5,\n1,3,7,peak\n2,5,9,",
        "Channel,Energy,Counts\n0,,5\n1,,7\n2,,9",
        "Kanal;Energie;Probe\n0;0;5\n1;0;7\n2;0;9",
        "channel,cps,counts\n0,0.5,5\n1,0.7,7\n2,0.9,9",
        "channel,counts\n2,9\n1,7\n0,5",
        "channel,counts\n0,5\n1,7\n2,9\nTotal,21",
    ] {
        assert_eq!(spectrum(text).counts, [5.0, 7.0, 9.0], "{text}");
    }
}

#[test]
fn converts_energy_units() {
    for text in [
        "energy,counts\n1,5\n3,7",
        "Energy (MeV),counts\n0.001,5\n0.003,7",
        "E [eV],counts\n1000,5\n3000,7",
        "MeV,counts\n0.001,5\n0.003,7",
        "energy,counts\neV,cts\n1000,5\n3000,7",
    ] {
        assert_near(&spectrum(text).edges.unwrap(), &[0.0, 2.0, 4.0], 1e-12);
    }
}

#[test]
fn rejects_ambiguous_tables() {
    for (text, cause) in [
        ("0,5\n1,7\n3,9\n4,2", "row 3, column 1: channel 2 is missing"),
        ("9,0\n7,1\n5,2", "must increase"),
        ("channel\n0\n1\n2", "named \"counts\""),
        ("1,2,3\n4,5,6", "--column counts=NAME"),
        ("energy (furlong),counts\n1,5\n3,7", "the unit \"furlong\" is unknown"),
        ("energy,counts (1/keV)\n1,5\n3,7", "the unit \"1/keV\""),
    ] {
        assert_parse_rejected("s", text, cause);
    }
}

#[test]
fn reads_time_above_header() {
    for heading in [
        "measurement time [s],600",
        "Spectrum Name:\nElapsed Real Time:,604\nElapsed Live Time:,600\n\nChannel Data:",
        "# Total time: 10 min",
        "Duration: 00:10:00",
        "Run time: 9m 60s",
        "# real time = 604 s, live time = 600 s",
        "RealTime,604,LiveTime,600",
        "Dead time: 25 %\nReal time: 800",
        "Shaping time: 2 us\nPreset time: 900 s\nLive Time (ms): 600000",
    ] {
        let file = parse("s", format!("{heading}\nADC [ch],count\n0,5\n1,7\n2,9"), None).unwrap();
        let found = file.measurement.spectrum;
        assert_eq!((found.seconds(), file.unparsed_time), (Some(600.0), None), "{heading}");
        assert_eq!(found.counts, [5.0, 7.0, 9.0]);
    }
}

#[test]
fn reads_time_column() {
    for rest in ["10", ""] {
        let text = format!("channel,counts,Live time (min)\n0,5,10\n1,7,{rest}\n2,9,{rest}");
        assert_eq!(spectrum(text).live_time, Some(600.0));
    }
}

#[test]
fn reads_lower_and_upper_edges() {
    let found = spectrum("E_low (MeV),E_high (MeV),counts\n0,1,5\n1,3,7\n3,4,9");
    assert_eq!(found.edges.unwrap(), [0.0, 1e3, 3e3, 4e3]);
}

#[test]
fn reads_channel_width_above_header() {
    for (line, width) in [
        ("Time calibration: 5.000000E-02ns/ch", 0.05),
        ("# bin width = 16 ps", 0.016),
        ("Time calibration (ps/channel),25", 0.025),
        ("ns/bin: 0.5", 0.5),
        ("Gain: 2.5 keV/ch", 2.5),
    ] {
        let edges = spectrum(format!("{line}\nchannel,counts\n1,5\n2,7")).edges;
        assert_near(&edges.expect(line), &[0.0, width, 2.0 * width], 1e-12);
    }
}

#[test]
fn rejects_differing_unparsed_calibrations() {
    let table =
        |slope| format!("Energy calibration: 1.5 {slope} 0\nchannel,counts\n0,500\n1,700\n2,900");
    let files =
        Files::new().with("s.csv", table(2)).with("same.csv", table(2)).with("t.csv", table(3));
    files.assert_command_rejected("unmix @s.csv --template @t.csv", "states the calibration");
    assert!(files.text("unmix @s.csv --template @same.csv").contains("is not used"));
}

#[test]
fn unparsed_time_needs_live_time_option() {
    for heading in [
        "Mittausaika: 600 s",
        "Live time: 10:00",
        "Meettijd: 600",
        "Messzeit: 00:10:00",
        "Live time\n600",
    ] {
        let text = format!("{heading}\nchannel,counts\n0,500\n1,700\n2,900");
        let files =
            Files::new().with("s.csv", &text).with("t.csv", text).with("r.csv", "a\n5\n7\n9");
        files.assert_command_rejected(
            "unmix @s.csv --template @t.csv",
            "may be the measurement time",
        );
        let timed = files.json("unmix @s.csv --template @t.csv --live-time 1 --live-time t=2");
        assert_near(&get_component_values(&timed, "amplitude"), &[2.0], 1e-6);
        assert!(files.text("unmix @s.csv --response @r.csv").contains("is not used"));
    }
}

fn write_response(name: &str, value: fn(f64) -> f64) -> Files {
    let row = |i: i32| format!("{},{},{}", value(i.into()), i % 2, 1 - i % 2);
    let response = format!("{name},A,B\n{}", join_values((0..8).map(row), "\n"));
    Files::new().with("s.csv", "30\n10\n".repeat(4)).with("r.csv", response)
}

#[test]
fn excludes_named_axis_from_components() {
    let command = "unmix @s.csv --response @r.csv";
    for name in ["wavelength", "Wellenlänge [nm]", "E (keV)", "t_ns", "m/z", "Kanal", ""] {
        let result = write_response(name, |i| 400.0 + i).json(command);
        assert_near(&get_component_values(&result, "amplitude"), &[10.0, 30.0], 1e-4);
    }
}

#[test]
fn unnamed_axis_needs_role() {
    let command = "unmix @s.csv --response @r.csv";
    let axes: [fn(f64) -> f64; 4] =
        [|i| 0.1 * i, |i| 900.0 - i, |i| 3.0 * i + 0.1 * i * i, |i| 2f64.powf(i)];
    for axis in axes {
        let files = write_response("aallonpituus", axis);
        files.assert_command_rejected(command, "--column 'axis=aallonpituus'");
        let result = files.json(&format!("{command} --column axis=aallonpituus"));
        assert_near(&get_component_values(&result, "amplitude"), &[10.0, 30.0], 1e-4);
    }
}

#[test]
fn component_role_keeps_ramp() {
    let command = "unmix @s.csv --response @r.csv";
    let ramp = write_response("slope", |i| i).json(&format!("{command} --column component=slope"));
    assert_eq!(ramp["components"][0]["name"], "slope");
}

#[test]
fn counts_role_selects_column() {
    let files = Files::new().with("s.csv", "n,C3,C4\n0,1,20\n1,1,40").with("r.csv", "a\n1\n2");
    let result = files.json("unmix @s.csv --response @r.csv --column counts=C4");
    assert_near(&get_component_values(&result, "amplitude"), &[20.0], 1e-6);
}

#[test]
fn rejects_unmatched_column_choice() {
    let files = Files::new().with("s.csv", "20\n40").with("r.csv", "a\n1\n2");
    files.assert_command_rejected("unmix @s.csv --response @r.csv --column ignore=x", "no table");
}

#[test]
fn reads_numeric_component_names() {
    let files = |first: &str| {
        let response = format!("{first}\n0.9,0.1\n0.5,0.5\n0.2,0.9");
        Files::new().with("s.txt", "110\n150\n200").with("r.csv", response)
    };
    let result = files("1.0E-06,2.5E+00").json("unmix @s.txt --response @r.csv");
    assert_near(&get_component_values(&result, "amplitude"), &[100.0, 200.0], 0.1);
    assert_eq!(result["components"][1]["name"], "2.5E+00");
    files("1.0,0.05")
        .assert_command_rejected("unmix @s.txt --response @r.csv", "If row 1 names the");
}

#[test]
fn accepts_sample_after_templates() {
    let files = Files::new()
        .with("a", "1000\n0\n0")
        .with("b", "0\n1000\n1000")
        .with("s", "500\n2000\n2000");
    assert_near(
        &get_component_values(&files.json("unmix --template @a @b @s"), "amplitude"),
        &[0.5, 2.0],
        1e-3,
    );
}

#[test]
fn rejects_templates_without_sample() {
    Files::new()
        .with("a", "1\n2")
        .assert_command_rejected("unmix --template @a", "name the sample too");
}
