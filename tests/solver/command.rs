//! `lbsda solve`: its methods, its exit status and its problem files.

use tempfile::NamedTempFile;

use crate::cli;
use crate::oracle::{distance, matrix_from_json};
use crate::random::Random;
use crate::states::C;

const COIN: &str =
    r#"{"domain": "simplex", "operators": [[1, 0], [0, 1]], "weights": [3000, 1000]}"#;

fn file(text: impl AsRef<[u8]>) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    file
}

fn arguments<'a>(file: &'a NamedTempFile, options: &'a str) -> impl Iterator<Item = &'a str> {
    ["solve", file.path().to_str().unwrap()].into_iter().chain(options.split_whitespace())
}

#[test]
fn each_method_reports_valid_gap() {
    let (coin, min_loss) = (file(COIN), -0.75 * 0.75_f64.ln() - 0.25 * 0.25_f64.ln());
    for options in
        ["", "--precision f32 --repeat 3", "--method lb-sda --batch 2", "--method stream --seed 5"]
    {
        let output = cli::run_json(arguments(&coin, options));
        assert!((output["estimate"][0].as_f64().unwrap() - 0.75).abs() < 0.01, "{options}");
        let actual_gap = 4000.0 * (output["objective"].as_f64().unwrap() - min_loss);
        assert!((-1e-9..=output["gap"].as_f64().unwrap()).contains(&actual_gap), "{options}");
        assert_eq!(
            output["status"],
            if options.contains("method") { "completed" } else { "certified" }
        );
        assert!(
            output["seconds"].as_f64().unwrap() > 0.0
                && output["warnings"] == serde_json::json!([])
        );
    }
}

#[test]
fn missed_gap_gives_exit_status_1() {
    let coin = file(COIN);
    for options in ["--precision f32 --gap 1e-9", "--method lb-sda --steps 10 --gap 0.1"] {
        let output = cli::lbsda(arguments(&coin, options));
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&output.stderr).contains("above the"), "{options}");
    }
}

#[test]
fn operator_forms_give_same_estimate() {
    let expected = nalgebra::DMatrix::from_row_slice(
        2,
        2,
        &[C::from(0.5), C::new(0.0, -0.4), C::new(0.0, 0.4), C::from(0.5)],
    );
    for operators in [
        r#""kets": [{"re": [1, 0], "im": [0, 1]}, {"im": [0, -1.0], "re": [1.0, 0]}]"#,
        r#""kets": {"re": [[1.0, 0], [1, 0]], "im": [[0, 1], [0, -1]]}"#,
        r#""operators": [{"re": [[1, 0], [0, 1]], "im": [[0, -1], [1, 0]]}, {"re": [[1, 0], [0, 1]], "im": [[0, 1], [-1, 0]]}]"#,
        r#""operators": [{"re": [[1.0, 0], [0, 1]], "im": [[0, -0.99999], [0.99999, 0]]}, {"re": [[1, 0], [0, 1]], "im": [[0, 1], [-1, 0]]}]"#,
        r#""paulis": ["+Y", "-y"]"#,
    ] {
        let problem = file(format!(
            "\u{feff}{{\"Domain\": \"Hermitian\", \"Comment\": [{{}}],\r\n{operators}, \"Weights\": [9e3, 1000]}}"
        ));
        let estimate = matrix_from_json(&cli::run_json(arguments(&problem, ""))["estimate"]);
        assert!(distance(&estimate, &expected) < 1e-3, "{operators}");
    }
}

#[test]
fn rejects_invalid_problems() {
    let thirty_qubits = format!(r#""domain": "hermitian", "paulis": ["+{}"]"#, "X".repeat(30));
    let nested = format!(r#""domain": "simplex", "operators": {}"#, "[".repeat(100_000));
    for (keys, cause) in [
        (r#""operators": [[1]]"#, "\"domain\" is missing"),
        (r#""domain": "ball", "operators": [[1]]"#, "\"ball\" is not"),
        (r#""domain": "simplex", "operators": []"#, "no operators"),
        (r#""domain": "simplex", "operators": [[]]"#, "dimension is 0"),
        (r#""domain": "simplex", "operators": [[1, 2], [3]]"#, "has 1 entries"),
        (r#""domain": "simplex", "operators": [[1, 2], [3, -1]]"#, "row 2"),
        (r#""domain": "simplex", "operators": [[1]], "weights": [-1]"#, "row 1"),
        (r#""domain": "simplex", "operators": [[1]], "weights": [0]"#, "no counts"),
        (r#""domain": "simplex", "operators": [[1]], "weights": [1, 2]"#, "2 weights for 1"),
        (r#""domain": "simplex", "operators": [[1]], "weights": [1], "weights": [2]"#, "twice"),
        (r#""domain": "simplex", "operators": [[1]], "indices": [1]"#, "from 0 to 0"),
        (r#""domain": "symmetric", "operators": [[[1, 2], [2, 1]]]"#, "negative"),
        (r#""domain": "symmetric", "operators": [[[1, 1], [0, 1]]]"#, "not symmetric"),
        (r#""domain": "symmetric", "paulis": ["+Y"]"#, "hermitian"),
        (r#""domain": "hermitian", "paulis": ["+X", "+XX"]"#, "row 2"),
        (r#""domain": "hermitian", "paulis": ["-II"]"#, "row 1"),
        (r#""domain": "hermitian", "kets": [{"re": [1, 0]}]"#, "\"im\""),
        (
            r#""domain": "simplex", "operators": [[1]], "counts": [2]"#,
            "\"counts\" is unknown; the keys are",
        ),
        (&thirty_qubits, "30 qubits"),
        (&nested, "128 levels"),
    ] {
        let message = cli::run_expecting_error(arguments(&file(format!("{{{keys}}}")), ""));
        assert!(message.contains(cause), "{cause}: {message}");
    }
}

#[test]
fn mutated_files_never_panic() {
    let random = &mut Random::new(1);
    let original = br#"{"domain":"hermitian","kets":[{"re":[1.5,0],"im":[0,1]},[1,2e1],[0,1]],"weights":[1,2,3],"indices":[0,2],"batch":1}"#;
    let (file, mut solved_count) = (file(""), 0);
    for _ in 0..4000 {
        let mut text = original.to_vec();
        for _ in 0..1 + random.below(2) {
            let (index, insertions) = (
                random.below(text.len()),
                ["", "[", "]", "{", "}", ",", "-", "0", "e300", "e-300", "[[1]]", "\"im\":"],
            );
            text.splice(
                index..index + random.below(2),
                insertions[random.below(insertions.len())].bytes(),
            );
        }
        std::fs::write(&file, text).unwrap();
        let read = host::cli::files::read_problem(file.path());
        if let Ok(solution) =
            read.and_then(|read| host::solver::solve(&read.problem, &Default::default()))
        {
            assert!(solution.gap.is_finite() && solution.objective.is_finite());
            solved_count += 1;
        }
    }
    assert!(solved_count > 100, "{solved_count}");
}
