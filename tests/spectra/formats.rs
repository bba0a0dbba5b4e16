//! The spectrum readers.

mod n42;
mod pairing;
mod rates;
mod tables;

use host::analysis::spectra::Inputs;
use host::formats::SpectrumFile;
use host::model::spectra::{Quantity, Response, Spectrum};
use host::table::ColumnChoices;

use crate::data::data_path;
use crate::files::assert_near;
use crate::random::Random;

const XML: &str = "<?xml version='1.0'?>\n<ResultDataFile><ResultDataList><ResultData>
<BackgroundEnergySpectrum><MeasurementTime>600</MeasurementTime>
<Spectrum><DataPoint>1</DataPoint><DataPoint>0</DataPoint><DataPoint>2</DataPoint></Spectrum>
</BackgroundEnergySpectrum>
<EnergySpectrum><NumberOfChannels>3</NumberOfChannels><SpectrumName>A &amp; B</SpectrumName>
<EnergyCalibration><Coefficients><Coefficient>1</Coefficient><Coefficient>2</Coefficient>
</Coefficients></EnergyCalibration><MeasurementTime>60</MeasurementTime><LiveTime>58.5</LiveTime>
<Spectrum><DataPoint>5</DataPoint><DataPoint> 7 </DataPoint><DataPoint>9</DataPoint></Spectrum>
</EnergySpectrum></ResultData></ResultDataList></ResultDataFile>";

const NPES: &str = r#"{"schemaVersion": "NPESv2", "data": [{"resultData": {
"energySpectrum": {"numberOfChannels": 3, "measurementTime": 58.5, "spectrum": [5, 7, 9],
  "energyCalibration": {"polynomialOrder": 1, "coefficients": [2, 2]}},
"backgroundEnergySpectrum": {"measurementTime": 600, "spectrum": [1, 0, 2]}}}]}"#;

const SPE: &str = "$SPEC_ID:\r\nx\r\n$MEAS_TIM:\r\n58.5 60\r\n$DATA:\r\n0 2\r\n  5\r\n  7\r\n  9\r\n\
                   $ROI:\r\n0\r\n$MCA_CAL:\r\n3\r\n1.0E+000 2.0E+000 0.0E+000 keV\r\n";

const N42_2012: &str = r#"<?xml version="1.0"?><RadInstrumentData xmlns="http://physics.nist.gov/N42/2011/N42">
<EnergyCalibration id="other"><CoefficientValues>0 9</CoefficientValues></EnergyCalibration>
<EnergyCalibration id="c"><CoefficientValues>1 2 0</CoefficientValues></EnergyCalibration>
<RadMeasurement><MeasurementClassCode>Background</MeasurementClassCode>
<RealTimeDuration>PT10M</RealTimeDuration><Spectrum energyCalibrationReference="c">
<ChannelData compressionCode="CountedZeroes">1 0 1 2</ChannelData></Spectrum></RadMeasurement>
<RadMeasurement><MeasurementClassCode>Foreground</MeasurementClassCode>
<RealTimeDuration>PT60S</RealTimeDuration><Spectrum energyCalibrationReference="c">
<LiveTimeDuration>PT58.5S</LiveTimeDuration><ChannelData>5 7
9</ChannelData></Spectrum></RadMeasurement></RadInstrumentData>"#;

const N42_2006: &str = r#"<n:N42InstrumentData><n:Measurement>
<n:Spectrum CalibrationIDs="w e"><n:RealTime>PT1M</n:RealTime><n:LiveTime>P0Y0M0DT0H0M58.5S</n:LiveTime>
<n:ChannelData Compression="CountedZeroes">5 7 9</n:ChannelData></n:Spectrum>
<n:Spectrum><n:SourceType>Background</n:SourceType><n:LiveTime>PT600S</n:LiveTime>
<n:ChannelData>1 0 2</n:ChannelData></n:Spectrum></n:Measurement>
<n:Calibration Type="FWHM" ID="w"><n:Equation><n:Coefficients>3 4</n:Coefficients></n:Equation></n:Calibration>
<n:Calibration Type="Energy" ID="e" EnergyUnits="keV"><n:Equation Model="Polynomial">
<n:Coefficients>1 2</n:Coefficients></n:Equation></n:Calibration></n:N42InstrumentData>"#;

const AMPTEK: &str = "<<PMCA SPECTRUM>>\r\nGAIN - 3\r\nLIVE_TIME - 58.500000\r\nREAL_TIME - 60\r\n\
                      <<CALIBRATION>>\r\nLABEL - keV\r\n10 22\r\n20 42\r\n<<ROI>>\r\n1 2\r\n\
                      <<DATA>>\r\n5\r\n7\r\n9\r\n<<END>>\r\n<<DPP STATUS>>\r\nSlow Count: 21\r\n";

const SPECTROGRAM: &str = "Spectrogram: x\tAccumulation time: 58\tChannels: 3\tComment: \n\
                           Spectrum: 09 00 00 00 00 00 80 3F 00 00 00 40 00 00 00 00 63 00 00 00\n\
                           1334\t30\t2\t7\n1335\t1\n1336\t27.5\t3\t0\t9\n";

const PICOHARP: &str = "#PicoHarp 300  Histogram Data\n#channels per curve\n3\n#display curve no.\n\
                        0\t1\t\n#ns/channel\n0.2500\t0.5000\t\n#counts\n5\t1\t\n7\t0\t\n9\t2\t\n";

const SPCM: &str = "  Title : x\n  #SP [SP_COL_T,F,900]\n  #SP [SP_STOPT,B,1]\n*END\n\
                    *BLOCK 1  ( Time[ns]  No_of_photons )\n0.00 ,  5\n0.25 ,  7\n0.50 ,  9\n*END\n\
                    *BLOCK 2\n1\n0\n2\n*END\n";

fn build_chn() -> Vec<u8> {
    let words = [0x0001_ffff, 0, 3000, 2925, 0, 0, 0, 3 << 16, 5, 7, 9, 0xff9a];
    let calibration = [1f32, 2.0, 0.0].map(f32::to_bits);
    words.into_iter().chain(calibration).flat_map(u32::to_le_bytes).collect()
}

fn parse(
    name: &str,
    bytes: impl AsRef<[u8]>,
    number: Option<usize>,
) -> Result<SpectrumFile, String> {
    SpectrumFile::parse(name, bytes.as_ref(), number, &ColumnChoices::default())
        .map_err(|error| format!("{error:#}"))
}

#[track_caller]
fn spectrum(bytes: impl AsRef<[u8]>) -> Spectrum {
    parse("s", bytes, None).unwrap().measurement.spectrum
}

#[track_caller]
fn assert_parse_rejected(name: &str, bytes: impl AsRef<[u8]>, cause: &str) {
    let message = parse(name, bytes, None).expect_err(cause);
    assert!(message.contains(cause), "expected {cause:?} in: {message}");
}

#[test]
fn vendor_formats_give_same_spectrum() {
    let texts = [XML, NPES, SPE, N42_2012, N42_2006, AMPTEK, SPECTROGRAM];
    let as_windows_saves = |text: &str| -> Vec<u8> {
        let text = format!("\u{feff}{}", text.replace("\r\n", "\n").replace('\n', "\r\n"));
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    };
    for bytes in
        texts.map(Vec::from).into_iter().chain(texts.map(as_windows_saves)).chain([build_chn()])
    {
        let found = spectrum(bytes);
        assert_eq!(found.counts, [5.0, 7.0, 9.0]);
        assert_eq!(found.seconds(), Some(58.5));
        assert_eq!(found.edges.unwrap(), [1.0, 3.0, 5.0, 7.0]);
    }
}

#[test]
fn calibration_forms_give_same_edges() {
    let polynomial = "<CoefficientValues>1 2 0</CoefficientValues>";
    let equation =
        "<n:Equation Model=\"Polynomial\">\n<n:Coefficients>1 2</n:Coefficients></n:Equation>";
    let point = |x, y| format!("<PointXY><X>{x}</X><Y>{y} 0.1</Y></PointXY>");
    for text in [
        N42_2012.replace(polynomial, "<EnergyBoundaryValues>1 3 5 7</EnergyBoundaryValues>"),
        N42_2012.replace(
            polynomial,
            "<CoefficientValues>1 1</CoefficientValues><EnergyValues>1 21</EnergyValues>\
             <EnergyDeviationValues>0 10</EnergyDeviationValues>",
        ),
        N42_2006.replace("Polynomial", "FullRangeFraction").replace(">1 2<", ">1 6<"),
        N42_2006.replace("keV", "eV").replace(">1 2<", ">1000 2000<"),
        N42_2006.replace(equation, &(point(0, 1) + &point(2, 5))),
        SPE.replace("1.0E+000 2.0E+000 0.0E+000 keV", "1,0E-003 2,0E-003 0 MeV"),
        AMPTEK.replace("keV\r\n10 22\r\n20 42", "Energy (eV)\n10 22000\n20 42000\n30 62000"),
    ] {
        assert_near(&spectrum(text).edges.unwrap(), &[1.0, 3.0, 5.0, 7.0], 1e-9);
    }
}

#[test]
fn spe_accepts_channel_count_as_last_channel() {
    let text = SPE.replace("0 2\r\n", "0 4\r\n3\r\n");
    assert_eq!(spectrum(text).counts, [3.0, 5.0, 7.0, 9.0]);
}

#[test]
fn spe_accepts_comma_separated_counts() {
    assert_eq!(spectrum("$DATA:\n0 3\n3,5,\n7,9").counts, [3.0, 5.0, 7.0, 9.0]);
}

#[test]
fn reads_embedded_background() {
    for text in [XML, NPES, N42_2012, N42_2006] {
        let file = parse("s", text, None).unwrap();
        let background = file.measurement.background.unwrap();
        assert_eq!(background.seconds(), Some(600.0));
        assert_eq!(background.counts, [1.0, 0.0, 2.0]);
    }
}

#[test]
fn selects_photon_timing_curve() {
    for text in [PICOHARP, SPCM] {
        let (first, second) = (spectrum(text), parse("s", text, Some(2)).unwrap());
        assert_eq!((first.counts, first.scale.quantity), (vec![5.0, 7.0, 9.0], Quantity::Time));
        assert_eq!(first.edges.unwrap(), [0.0, 0.25, 0.5, 0.75]);
        assert_eq!(second.measurement.spectrum.counts, [1.0, 0.0, 2.0]);
        assert!(parse("s", text, Some(3)).unwrap_err().contains("no spectrum #3: the file has 2"));
    }
}

#[test]
fn spcm_collection_time_needs_stop_on_time() {
    assert_eq!(spectrum(SPCM).seconds(), Some(900.0));
    assert_eq!(spectrum(SPCM.replace("B,1", "B,0")).seconds(), None);
}

#[test]
fn tka_starts_with_times() {
    for name in ["s.TKA", "s.tka"] {
        let actual =
            parse(name, "58\r\n60\r\n 5\r\n7\r\n9\r\n\r\n", None).unwrap().measurement.spectrum;
        assert_eq!((actual.live_time, actual.real_time), (Some(58.0), Some(60.0)));
        assert_eq!(actual.counts, [5.0, 7.0, 9.0]);
    }
}

#[test]
fn tka_rejects_live_time_above_real_time() {
    assert_parse_rejected("s.TKA", "60\n58\n5", "another extension");
}

#[test]
fn rejects_unsupported_formats() {
    for (name, bytes, cause) in [
        ("s.CNF", &b"\0\x04\0\0"[..], "Genie .CNF file, which is not supported: save it as .TKA"),
        ("s.Spc", b"\x01\0\x01\0", "save it as .Spe"),
        ("s.dat", b"PQHISTO\0", "PicoQuant histogram (.phu)"),
        ("s.sdt", b"\x0f\x02*\0", "as ASCII (.asc)"),
        ("s.iec", b"A004SYS 1\nA004 0 5 7 9", "an IEC 1455 file"),
        ("s.bin", b"\x01\0", "not a text file"),
    ] {
        assert_parse_rejected(name, bytes, cause);
    }
}

#[test]
fn rejects_truncated_chn() {
    assert_parse_rejected("s.Chn", &build_chn()[..40], "truncated: it declares 3 channels");
}

#[test]
fn rejects_malformed_files() {
    let deep = format!(r#""x": {}{}, "data""#, "[".repeat(200), "]".repeat(200));
    for (text, cause) in [
        (XML.replace("<DataPoint>9</DataPoint>", ""), "3 channels are declared, but 2 follow"),
        (XML.replace(">5<", "><"), "line 9: DataPoint"),
        (XML.replace(">5<", ">-5<"), "channel 0 has -5"),
        (XML.replace(">3<", ">1000000000<"), "limit"),
        (XML[..XML.find("<LiveTime>").unwrap()].into(), "truncated"),
        ("<a>".repeat(100_000), "nesting"),
        ("<RadInstrumentData>".repeat(200), "nesting"),
        ("<html></html>".into(), "not Radiacode, BecqMoni or N42"),
        (NPES.replace(": 3,", ": 1e9,"), "limit"),
        (NPES.replace(r#""data""#, &deep), "limit"),
        (format!(r#"{{"data":[{}{{"resultData":{{}}}}]}}"#, "{},".repeat(100_000)), "limit"),
        (r#"{"minutes": 10, "data": [143, 104]}"#.into(), "JSON, but not NPES"),
        (r#"{"resultData": {"energySpectrum": 4}}"#.into(), "an object with \"spectrum\""),
        (SPE.replace("0 2", "0 1000000000"), "limit"),
        (SPE.replace("0 2", "0 3"), "4 channels are declared, but 3 follow"),
        (SPE.replace("  7", "x"), "line 8"),
        (SPE.replace("58.5", "-1"), "measurement time"),
        (SPE.replace("keV", "ft"), "\"ft\" is not a unit of energy"),
        (N42_2006.replace("5 7 9", "5 0 4000000000"), "limit"),
        (N42_2006.replace("5 7 9", "5 0"), "has no run length"),
        (N42_2006.replace("CountedZeroes", "Zip"), "compression \"Zip\" is unknown"),
        (N42_2006.replace("PT1M", "PT1W"), "not a duration"),
        (N42_2006.replace("Polynomial", "Pade"), "\"Pade\" is not supported"),
        (AMPTEK[..AMPTEK.find("<<END").unwrap()].into(), "Amptek file is truncated"),
        (SPECTROGRAM.replace("\t9", "\t9\t1"), "line 5 has more than 3 channels"),
        (SPECTROGRAM.replace(": 3", ": 3e9"), "limit"),
        (PICOHARP.replace("9\t2\t\n", ""), "3 channels are declared, but 2 follow"),
        (PICOHARP.replace("7\t0", "7"), "line 10 has 1 numbers"),
        (SPCM.replace("9\n*END", "9"), "*END is missing"),
    ] {
        assert_parse_rejected("s", text, cause);
    }
}

#[test]
fn mutated_files_never_panic() {
    let mut random = Random::new(3);
    let insertions =
        ["", "-", "9e99", "<", ">", "/", "\n", "$", "{", "]", "\"", ",", "é", "&", "0", " "];
    let table = "Live time: 1:00:00, Real time (s),4\nchannel,E (MeV),counts\n0,1,5\n1,3,7\n2,5,9";
    let texts = [XML, NPES, SPE, N42_2012, N42_2006, AMPTEK, SPECTROGRAM, PICOHARP, SPCM, table];
    for original in texts.map(Vec::from).into_iter().chain([build_chn()]) {
        let (mut accepted_count, sample) = (0, spectrum(&original));
        for _ in 0..1500 {
            let mut bytes = original.clone();
            for _ in 0..=random.below(2) {
                let start = random.below(bytes.len());
                let end = bytes.len().min(start + random.below(12));
                bytes.splice(start..end, insertions[random.below(insertions.len())].bytes());
            }
            let Ok(actual) = parse("s", &bytes, None) else { continue };
            let template = actual.measurement.spectrum;
            assert!(template.counts.iter().all(|n| n.is_finite() && *n >= 0.0));
            accepted_count += 1;
            let templates = vec![("t".into(), template.into())];
            let inputs = Inputs { sample: sample.clone().into(), templates, ..Inputs::default() };
            let Ok(setup) = inputs.into_setup() else { continue };
            let paired = &setup.columns[0].spectrum;
            assert!(paired.edges.is_some() || paired.counts.len() == setup.sample.counts.len());
        }
        assert!(accepted_count > 10, "{accepted_count}");
    }
}

#[test]
fn response_rows_become_component_columns() {
    let sample = Spectrum::new("counts", vec![4.0, 6.0]).unwrap().into();
    let response =
        Response::new("response", vec!["a".into(), "b".into()], vec![1.0, 2.0, 3.0, 4.0]).ok();
    let setup = Inputs { sample, response, ..Inputs::default() }.into_setup().unwrap();
    assert_eq!(setup.columns[1].spectrum.counts, [2.0, 4.0]);
}

#[test]
fn constructors_reject_invalid_values() {
    for rows in [vec![1.0, 2.0, 3.0], vec![1.0, f64::NAN]] {
        assert!(Response::new("response", vec!["a".into(), "b".into()], rows).is_err());
    }
    assert!(Spectrum::new("counts", vec![-1.0]).is_err());
}

#[test]
#[ignore = "needs the public data sets"]
fn public_data_samples_parse() {
    for (file, channels, seconds, has_background) in [
        ("samples/npes/minimal.json", 256, None, false),
        ("samples/npes/example1.json", 256, Some(86843.0), true),
        ("samples/npes/example2.json", 4096, Some(1.0), true),
        ("samples/spe/digibase_5min_30_1.spe", 1024, Some(296.0), false),
        ("samples/spe/nai_detector.spe", 1001, Some(3600.0), false),
        ("gamma-co60-cs137/bg.xml", 1024, Some(1800.0), false),
    ] {
        let actual =
            parse(file, std::fs::read(data_path(file)).unwrap(), None).unwrap().measurement;
        assert_eq!(actual.spectrum.counts.len(), channels, "{file}");
        assert_eq!(actual.spectrum.seconds(), seconds, "{file}");
        assert_eq!(actual.background.is_some(), has_background, "{file}");
    }
}
