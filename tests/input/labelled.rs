//! The columns of a labelled table that give counts, times, gains and backgrounds.

use host::formats::tomography::{Apparatus, memory};

use crate::cli;
use crate::fixtures::*;
use crate::lab::*;

/// Adds 200 background counts to each row.
fn table_with_background(header: &str, suffix: &str) -> String {
    qubit_table(header, |_, letter, count| format!("{letter},{}{suffix}", count + 200.0))
}

#[test]
fn converts_time_and_rate_units() {
    for (header, suffix) in [
        ("setting,counts,seconds,dark (s^-1)", ",10,20"),
        ("setting,counts,seconds,dark\n,,s,Hz", ",10,20"),
        ("setting,counts,time（ms）,dark（Hz）", ",1e4,20"),
        ("setting,counts,time,dark\n-,counts,[ms],[kHz]", ",1e4,0.02"),
        ("setting,counts,duration_min,dark counts per minute", ",0.1,2000"),
        ("setting,counts,Integration time / s,Dark rate", ",10,20"),
        ("setting,counts,seconds,dark (Mcts/s)", ",10,2e-5"),
        ("setting,counts,seconds,dark", ",10,200"),
    ] {
        assert_recovers(&tomo(table_with_background(header, suffix), &[]), &qubit_state());
    }
}

#[test]
fn unknown_unit_requires_column_option() {
    for header in ["setting,counts,seconds,dark (Bq)", "setting,counts,seconds,dark\n,,s,Bq"] {
        let text = table_with_background(header, ",10,20");
        assert_rejected(&["tomo"], &text, &["\"Bq\" is unknown", "--column 'dark("]);
        assert_recovers(&tomo(text, &["--column", "dark(Hz)=4"]), &qubit_state());
    }
}

#[test]
fn rejects_counts_in_percent() {
    assert_rejected(&["tomo"], "setting,counts (%)\nH,70\nV,30\n", &["does not fit"]);
    assert_rejected(&["tomo"], "setting,counts\nH,70%\nV,30%\n", &["percentage"]);
}

#[test]
fn percent_cells_are_scaled_once() {
    for name in ["efficiency", "efficiency (%)"] {
        let text = qubit_table_with(&format!("setting,counts,{name}"), ",95%");
        assert_near(parse_experiment(&text, &Apparatus::default()).outcomes[0].gain, 0.95, 1e-15);
    }
}

#[test]
fn count_rates_require_counting_time() {
    for name in ["counts (1/s)", "rate", "cps", "Coincidences_Hz"] {
        let text =
            qubit_table(&format!("setting,{name}"), |_, letter, n| format!("{letter},{}", n / 4.0));
        assert_rejected(&["tomo"], &text, &["is a rate", "--integration-time"]);
        assert_near(number(&tomo(&text, &["--integration-time", "4"])["counts"]), 3000.0, 1e-9);
    }
}

#[test]
fn reads_counting_time_from_heading() {
    let text = qubit_table_with("Exposure: 4000 ms\nsetting,rate", "");
    assert_near(number(&tomo(text, &[])["counts"]), 12_000.0, 1e-9);
}

#[test]
fn fractional_counts_suggest_rate_option() {
    let text =
        qubit_table("setting,counts", |_, letter, count| format!("{letter},{}", count / 8.0));
    assert_has_note(&parse_experiment(&text, &Apparatus::default()), "--column 'counts(Hz)=2'");
    let result = tomo(text, &["--column", "counts(Hz)=2", "--integration-time", "8"]);
    assert_near(number(&result["counts"]), 3000.0, 1e-9);
}

#[test]
fn selects_columns_by_name_or_number() {
    let text = qubit_table("Pol,C1,C4,counts", |_, letter, count| format!("{letter},5,{count},1"));
    let options = ["--column", "counts=c4", "--column", "ignore=2", "--column", "ignore=counts"];
    assert_recovers(&tomo(text, &options), &qubit_state());
}

#[test]
fn selects_columns_without_header() {
    let text = qubit_table("", |index, letter, count| format!("{index},{count},{letter}"));
    assert_recovers(&tomo(text, &["--column", "counts=2", "--column", "ignore=1"]), &qubit_state());
}

#[test]
fn rejects_unknown_column_name() {
    assert_rejected(&["tomo", "--column", "counts=C9"], JAMES, &["names no column", "\"setting\""]);
}

#[test]
fn rejects_unknown_role() {
    assert_rejected(&["tomo", "--column", "clicks=2"], JAMES, &["the roles are counts"]);
}

#[test]
fn warns_about_unused_constant_columns() {
    let text = qubit_table_with("setting,counts,C0 (A),C0 (A) uncertainty,monitor (Hz)", ",2,4,5");
    assert!(has_warning(&tomo(text, &[]), "\"C0 (A) uncertainty\"), column 5 (\"monitor"));
}

#[test]
fn warns_about_unused_informational_columns() {
    let header = "time,elapsed (s),,B rate (1/s),B' rate (1/s),sigma,setting,counts";
    let text = qubit_table(header, |i, letter, count| {
        format!("12:0{i}:00,{0},{i},{0},{0},{0},{letter},{count}", 7 * i % 5)
    });
    assert!(has_warning(&tomo(text, &[]), "not used: column 1 (\"time\"), column 2"));
}

#[test]
fn truncates_long_list_of_unused_columns() {
    let names: String = (0..30).map(|index| format!(",motor{index}")).collect();
    let text = qubit_table_with(&format!("setting,counts{names}"), &",0".repeat(30));
    assert!(has_warning(&tomo(text, &[]), "and 6 more"));
}

#[test]
fn varying_numeric_column_requires_role() {
    for name in ["Dauer (s)", "Messdauer", "T"] {
        let text = qubit_table(&format!("setting,counts,{name}"), |index, letter, count| {
            let seconds = (1 + index % 2) as f64;
            format!("{letter},{},{seconds}", count * seconds)
        });
        assert_rejected(&["tomo"], &text, &[name, "--column seconds=3", "ignore=3"]);
        assert_recovers(&tomo(text, &["--column", "seconds=3"]), &qubit_state());
    }
}

#[test]
fn ignore_others_accepts_unassigned_columns() {
    let text =
        qubit_table("setting,counts,C1,C2", |i, letter, n| format!("{letter},{n},{0},{0}", i % 2));
    assert_rejected(&["tomo"], &text, &["--column ignore=others"]);
    assert!(has_warning(&tomo(text, &["--column", "ignore=others"]), "\"C2\""));
}

#[test]
fn constant_background_column_requires_role() {
    for name in ["dark A", "Dunkelrate (Hz)", "DCR", "bruit", "暗计数", "accid"] {
        let text = qubit_table_with(&format!("setting,counts,{name}"), ",9");
        assert_rejected(&["tomo"], &text, &[name, "background=3"]);
    }
}

#[test]
fn constant_time_column_requires_role_if_rates_need_it() {
    let text = qubit_table_with("setting,counts,Dauer (s)", ",10");
    assert!(has_warning(&tomo(&text, &[]), "Dauer"));
    assert_rejected(&["tomo", "--dark-rate", "5"], &text, &["Dauer", "seconds=3"]);
    let text = qubit_table_with("setting,counts,durée (s),dark (Hz)", ",9,1");
    assert_rejected(&["tomo"], &text, &["durée", "seconds=3"]);
}

#[test]
fn rejects_unparsed_heading_time_if_rates_need_it() {
    let text = qubit_table_with("Duration: 00:00:10\nsetting,counts", "");
    assert_rejected(&["tomo", "--dark-rate", "5"], &text, &["line 1", "--integration-time"]);
}

#[test]
fn rejects_dark_column_with_dark_rate() {
    for name in ["dark", "background"] {
        let text = table_with_background(&format!("setting,counts,{name}"), ",200");
        assert_rejected(&["tomo", "--dark-rate", "200"], &text, &["twice", "ignore=3"]);
        assert_recovers(
            &tomo(text, &["--dark-rate", "200", "--column", "ignore=3"]),
            &qubit_state(),
        );
    }
}

#[test]
fn adds_dark_rate_to_accidentals() {
    let text = table_with_background("setting,counts,accidentals,dark", ",50,0");
    assert_recovers(&tomo(text, &["--dark-rate", "150"]), &qubit_state());
}

#[test]
fn rejects_accidentals_column_with_window() {
    let text = "setting,singles1,singles2,counts,accidentals\nHH,1e5,1e5,70,2\n";
    assert_rejected(&["tomo", "--window", "3"], text, &["twice"]);
}

#[test]
fn skips_totals_row() {
    for label in ["Total", "SUM", "Mean:"] {
        let result = tomo(qubit_table_with("setting,counts", "") + label + ",3000\n", &[]);
        assert_near(number(&result["counts"]), 3000.0, 0.0);
        assert!(has_warning(&result, "row 8"));
    }
}

#[test]
fn quoted_counts_may_group_thousands() {
    let rows = JAMES.lines().skip(1).map(|row| match row.split_at(row.len() - 3) {
        (start, end) if start.len() > 3 => format!("{}\"{},{end}\"\n", &start[..3], &start[3..]),
        _ => format!("{row}\n"),
    });
    let result = tomo(format!("setting,counts\n{}", rows.collect::<String>()), &[]);
    assert_near(number(&result["counts"]), 298_488.0, 0.0);
    let text =
        qubit_table("setting,counts", |_, letter, n| format!("{letter},\"{},000\"", n / 100.0));
    assert_near(number(&tomo(text, &[])["counts"]), 30_000.0, 0.0);
}

#[test]
fn ambiguous_counts_require_decimal_option() {
    let text = qubit_table("setting\tcounts", |_, letter, count| format!("{letter}\t{count}.001"));
    assert_rejected(&["tomo"], &text, &["ambiguous", "--decimal"]);
    assert_near(number(&tomo(&text, &["--decimal", "comma"])["counts"]), 3_000_006.0, 0.0);
    assert_near(number(&tomo(&text, &["--decimal", "point"])["counts"]), 3_000.006, 1e-9);
}

const WITH_SINGLES: &str =
    "setting,singles1,singles2,CC,time (ms)\nHH,1e5,1e5,70,2\nHV,1e5,1e5,30,2\n";

#[test]
fn notes_describe_columns() {
    let experiment = parse_experiment(WITH_SINGLES, &Apparatus::default());
    for note in ["\"CC\" as counts", "as seconds in ms", "The singles were not used; --window"] {
        assert_has_note(&experiment, note);
    }
}

#[test]
fn notes_describe_corrections() {
    let readout_error = Some("0.01:0.02".parse().unwrap());
    let apparatus = Apparatus { window: Some(3.0), readout_error, ..Apparatus::default() };
    for note in ["window of 3 ns", "0.0100:0.0200, 0.0100:0.0200"] {
        assert_has_note(&parse_experiment(WITH_SINGLES, &apparatus), note);
    }
}

#[test]
fn counter_table_has_inputs_without_counts() {
    let text = "setting,inputs,efficiency\nHH,0+4,1\nHV,0&5,0.9\nVV,2,1\n";
    let experiment = parse_experiment(text, &Apparatus::default());
    let inputs: Vec<_> = experiment.outcomes.iter().map(|outcome| outcome.inputs).collect();
    assert_eq!((inputs, experiment.counts()), (vec![0x11, 0x21, 0x04], vec![0.0; 3]));
}

#[test]
fn rejects_invalid_counter_inputs() {
    for invalid in ["1+1", "8", "one"] {
        let text = format!("setting,inputs,counts\nH,0,1\nV,{invalid},1\nD,2,1\n");
        assert_rejected(&["tomo"], &text, &["row 3", "0 to 7"]);
    }
}

#[test]
fn rejects_counter_inputs_with_accidentals() {
    let text = qubit_table("setting,counts,inputs,accidentals", |index, letter, count| {
        format!("{letter},{},{index},5", count + 5.0)
    });
    assert_rejected(&["tomo"], &text, &["count twice"]);
    assert_recovers(&tomo(text, &["--column", "ignore=inputs"]), &qubit_state());
}

#[test]
fn response_export_rejects_tomography_options() {
    let message = cli::run_expecting_error(["export", "--response", "r.csv", "--window", "3"]);
    assert!(message.contains("cannot be used"), "{message}");
}

#[test]
fn reads_json_counts_with_metadata() {
    let text =
        r#"{"integration_time": 10, "note": "Monday", "H": 900, "V": 500, "D": 1100, "R": 700}"#;
    assert_recovers(&tomo(text, &["--dark-rate", "20"]), &qubit_state());
}

#[test]
fn process_rejects_json_counts_without_inputs() {
    let text = r#"{"integration_time": 1, "HH": 121, "HV": 3914, "VH": 3956}"#;
    assert_rejected(&["process"], text, &["input,setting,counts"]);
}

#[test]
fn names_pygsti_data_set() {
    for command in ["tomo", "process"] {
        assert_rejected(&[command], "## Columns = 0 count, 1 count\n{}  986  14\n", &["pyGSTi"]);
    }
}

#[test]
fn in_memory_constructors_agree() {
    let apparatus = Apparatus::default();
    let kets = COUNTS.map(|(letter, count)| (ket(letter).scale(2.0).as_slice().to_vec(), count));
    let matrices = COUNTS.map(|(letter, count)| (pure(&ket(letter)).scale(0.5), count));
    let to_povm =
        |basis: &[(&str, f64)]| basis.iter().map(|(letter, _)| pure(&ket(letter))).collect();
    let povms = [COUNTS.chunks(2).map(to_povm).collect()];
    let (indices, counts) = ([0, 1, 2], COUNTS.map(|(_, count)| count));
    let circuits = indices.chunks(1).zip(counts.chunks(2)).map(|(i, n)| (i, n, n[0] + n[1]));
    for experiment in [
        memory::from_labels(COUNTS, &apparatus),
        memory::from_kets(kets, &apparatus),
        memory::from_matrices(matrices, &apparatus),
        memory::from_povms(&povms, circuits),
    ] {
        let experiment = experiment.unwrap();
        assert_eq!(experiment.counts(), counts);
        for (outcome, (letter, _)) in experiment.outcomes.iter().zip(COUNTS) {
            assert_near(experiment.ket(outcome.kets[0]).dotc(&ket(letter)).norm_sqr(), 1.0, 1e-12);
        }
    }
}

#[test]
fn in_memory_constructors_reject_invalid_data() {
    let apparatus = Apparatus::default();
    assert_error_contains(memory::from_labels([("H", f64::NAN)], &apparatus), "not finite");
    assert_error_contains(memory::from_labels([("H", 1.0), ("HV", 1.0)], &apparatus), "dimensions");
    let indefinite = pure(&ket("H")).scale(2.0) - pure(&ket("V"));
    assert_error_contains(
        memory::from_matrices([(indefinite, 1.0)], &apparatus),
        "negative eigenvalue",
    );
}
