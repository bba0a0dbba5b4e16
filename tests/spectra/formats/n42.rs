//! The variants of N42 channel data, and detector arrays.

use super::{N42_2006, assert_parse_rejected, parse, spectrum};

fn build_array(second_calibration: &str) -> String {
    let element = |detector: &str, seconds: u32, counts: &str| {
        format!(
            "<Spectrum radDetectorInformationReference='{detector}' energyCalibrationReference='{detector}'>\
             <LiveTimeDuration>PT{seconds}S</LiveTimeDuration><ChannelData>{counts}</ChannelData></Spectrum>"
        )
    };
    let calibration = |id: &str, values: &str| {
        format!(
            "<EnergyCalibration id='{id}'><CoefficientValues>{values}</CoefficientValues></EnergyCalibration>"
        )
    };
    format!(
        "<RadInstrumentData>{}{}<RadMeasurement>{}{}</RadMeasurement><RadMeasurement>\
         <MeasurementClassCode>Background</MeasurementClassCode>{}{}</RadMeasurement></RadInstrumentData>",
        calibration("a", "0 2"),
        calibration("b", second_calibration),
        element("a", 58, "5 7 9"),
        element("b", 60, "10 20 40"),
        element("b", 600, "1 1 1"),
        element("a", 600, "1 0 2"),
    )
}

#[test]
fn sums_detectors_of_one_measurement() {
    let file = parse("s", build_array("0 2"), None).unwrap();
    let sum = file.measurement.spectrum;
    assert_eq!((sum.counts, sum.live_time), (vec![15.0, 27.0, 49.0], Some(59.0)));
    assert_eq!(file.measurement.background.unwrap().counts, [2.0, 1.0, 3.0]);
    assert!(file.warnings.is_empty());
}

#[test]
fn rebins_detectors_before_summing() {
    assert_eq!(spectrum(build_array("0 4")).counts, [10.0, 12.0, 19.0]);
}

#[test]
fn rejects_array_with_uncalibrated_detector() {
    assert_parse_rejected("s", build_array("0 0"), "select one with FILE#1");
}

#[test]
fn number_selects_one_detector() {
    let file = parse("s", build_array("0 0"), Some(2)).unwrap();
    assert_eq!(file.measurement.spectrum.counts, [10.0, 20.0, 40.0]);
}

#[test]
fn warns_of_further_measurements() {
    let file = parse("s", build_array("0 2").replace("Background", "Foreground"), None).unwrap();
    assert!(file.warnings[0].contains("s#2 selects"), "{:?}", file.warnings);
}

#[test]
fn expands_counted_zeros() {
    let text = N42_2006.replace("5 7 9", "0 2 5&#xD;0 3 7 0 1");
    assert_eq!(spectrum(text).counts, [0.0, 0.0, 5.0, 0.0, 0.0, 0.0, 7.0, 0.0]);
}

#[test]
fn reads_nested_and_comma_separated_counts() {
    for data in ["\n<n:Data>5 7 9</n:Data>\n", "5,7,9", "5, 7, 9", "5,7,\n9", "5,0 7,0 9,0"] {
        assert_eq!(spectrum(N42_2006.replace("5 7 9", data)).counts, [5.0, 7.0, 9.0], "{data}");
    }
}

#[test]
fn start_sets_first_channel() {
    for (start, first_edge) in [("0", 1.0), ("1", 1.0), ("3", 5.0)] {
        let text = N42_2006.replace("Compression=", &format!("Start='{start}' Compression="));
        assert_eq!(spectrum(text).edges.unwrap()[0], first_edge);
    }
}

#[test]
fn concatenates_blocks_by_start() {
    let text = N42_2006.replace("5 7 9", "5 7</n:ChannelData><n:ChannelData Start='4'>9");
    assert_eq!(spectrum(text).counts, [5.0, 7.0, 0.0, 9.0]);
}

#[test]
fn parses_iso_durations() {
    for duration in ["PT58.5S", "pt58,5s", "PT0.975M", "PT58.500000000000001S", "58.5"] {
        let text = N42_2006.replace("P0Y0M0DT0H0M58.5S", duration);
        assert_eq!(spectrum(text).live_time, Some(58.5), "{duration}");
    }
}
