//! Labelled tables, Pauli counts and qiskit-experiments records.

use serde_json::{Map, Value, json};

use crate::cli;
use crate::lab::*;

#[test]
fn equivalent_tables_give_same_estimate() {
    let expected = tomo(JAMES, &[]);
    let swapped: Vec<_> =
        JAMES.lines().map(|row| row.rsplit(',').collect::<Vec<_>>().join("\t")).collect();
    let utf16 = format!("\u{feff}{JAMES}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let split = JAMES.lines().skip(1).map(|row| format!("{},{}\n", &row[..1], &row[1..]));
    let files: [Vec<u8>; 7] = [
        JAMES.replace(',', ";").replace('\n', ";\r\n").into(),
        format!("Bell state, Monday\n\n# 10 mW\n{}", JAMES.to_uppercase()).into(),
        JAMES.to_lowercase().into(),
        JAMES.replace("setting,counts\n", "").into(),
        swapped.join("\n").into(),
        format!("setting A,setting B,Coincidences\n{}", split.collect::<String>()).into(),
        utf16,
    ];
    for file in files {
        assert_eq!(tomo(file, &[])["estimate"], expected["estimate"]);
    }
}

#[test]
fn reads_qudit_amplitudes() {
    for dim in [3, 11] {
        let (state, mut rng) = (random_state(dim, 31), rng(32));
        let kets: Vec<_> =
            (0..3 * dim * dim).map(|_| random_ket(dim, &mut rng).scale(3.0)).collect();
        let file = |name: fn(usize) -> String, cell: fn(&nalgebra::Complex<f64>) -> String| {
            let header: String = (0..dim).map(name).collect();
            let row = |ket: &Ket| {
                format!(
                    "\n{}{}",
                    1e5 * probability(&state, ket),
                    ket.iter().map(cell).collect::<String>()
                )
            };
            format!("counts{header}{}", kets.iter().map(row).collect::<String>())
        };
        assert_recovers(
            &tomo(file(|index| format!(",ket{index}"), |z| format!(",{}", python(*z))), &[]),
            &state,
        );
        assert_recovers(
            &tomo(
                file(|index| format!(",re{index},im{index}"), |z| format!(",{},{}", z.re, z.im)),
                &[],
            ),
            &state,
        );
    }
}

#[test]
fn reads_parties_of_different_dimensions() {
    let (state, mut rng) = (random_state(6, 33), rng(34));
    let kets: Vec<_> = (0..100).map(|_| [3, 2].map(|dim| random_ket(dim, &mut rng))).collect();
    let file = |header: &str, separator: &str| {
        table(header, &vec![String::new(); kets.len()], |row, _| {
            let [first, second] = &kets[row];
            let cells =
                |ket: &Ket| ket.iter().map(|z| python(*z)).collect::<Vec<_>>().join(separator);
            format!(
                "{},{},{}",
                cells(first),
                cells(second),
                1e5 * probability(&state, &first.kronecker(second))
            )
        })
    };
    assert_recovers(&tomo(file("ket1_0,ket1_1,ket1_2,ket2_0,ket2_1,counts", ","), &[]), &state);
    assert_recovers(&tomo(file("ket1,ket2,counts", " "), &[]), &state);
}

#[test]
fn names_undetermined_qutrit_elements() {
    let file = "ket,counts\n1 0 0,50\n0 1 0,50\n0 0 1,50\n1 1 0,50\n1 1i 0,50\n1 0 1,50\n1 0 1i,50\n0 1 1,50";
    assert_eq!(tomo(file, &[])["undetermined"], json!(["Im ρ[1,2]"]));
}

#[test]
fn pauli_bases_may_have_unequal_shots() {
    let state = random_state(8, 35);
    let shots = |basis: &str| if basis.contains('Y') { 1e4 } else { 7e4 };
    let file = pauli_counts(3, |basis, bits| {
        shots(basis) * probability(&state, &ket(&eigenstate(basis, bits)))
    });
    let result = tomo(file.to_string(), &[]);
    assert_recovers(&result, &state);
    assert_near(number(&result["deviance"]), 0.0, 0.1);
}

#[test]
fn follows_qiskit_bit_order() {
    let state = random_state(4, 36);
    let record = |basis: &String, key: &dyn Fn(&str, char) -> String| {
        let mut counts = Map::new();
        for (bits, extra) in words("01", 2).iter().flat_map(|bits| [(bits, '0'), (bits, '1')]) {
            let shots = if extra == '0' { 3e4 } else { 1e4 };
            counts.insert(
                key(bits, extra),
                json!(shots * probability(&state, &ket(&eigenstate(basis, bits)))),
            );
        }
        let axes: Vec<_> = basis.chars().rev().map(|axis| "ZXY".find(axis)).collect();
        json!({"counts": counts, "shots": 1, "metadata": {"m_idx": axes, "clbits": [1, 2], "cond_clbits": null}})
    };
    let binary = |bits: &str, extra| format!("{bits} {extra}");
    let hexadecimal = |bits: &str, extra| {
        format!("{:#x}", u8::from_str_radix(&format!("{bits}{extra}"), 2).unwrap())
    };
    // Every basis comes twice.
    let records = words("XYZ", 2)
        .into_iter()
        .flat_map(|basis| [record(&basis, &binary), record(&basis, &hexadecimal)]);
    let result = tomo(records.collect::<Value>().to_string(), &[]);
    assert_recovers(&result, &state);
    assert_near(number(&result["counts"]), 9.0 * 8e4, 1e-3);
}

#[test]
fn certifies_six_qubit_pauli_counts() {
    let file = simulate("ghz --qubits 6 --format pauli --noise 0.05");
    let result = tomo(file, &["--target", "ghz"]);
    assert!(number(&result["gap"]) <= 0.1);
    assert_near(number(&result["fidelity"]), 0.95, 0.01);
    assert_eq!(result["warnings"], json!([]));
}

#[test]
fn analyses_each_file() {
    let (directory, state) = (TestDirectory::new(), random_state(2, 37));
    let files = [
        directory.write_file("pair.csv", JAMES),
        directory.write_file("single.csv", exact_table(&state, 1e4)),
    ];
    let results = cli::run_json(["tomo", &files[0], &files[1]]);
    assert_eq!(results[0]["estimate"], tomo(JAMES, &[])["estimate"]);
    assert_recovers(&results[1], &state);
    assert_eq!(results[1]["file"], json!(files[1]));
}

/// The quarter-wave and half-wave plate angles for H, V, D and R, in each order of the plates.
const QUARTER_FIRST: [[f64; 2]; 4] = [[0.0, 0.0], [0.0, 45.0], [45.0, 22.5], [45.0, 0.0]];
const HALF_FIRST: [[f64; 2]; 4] = [[0.0, 0.0], [0.0, 45.0], [0.0, 22.5], [-45.0, 0.0]];
const PLATE_HEADER: &str = "qwp1,hwp1,qwp2,hwp2,counts";

fn plate_state() -> Matrix {
    random_state(4, 30)
}

fn plate_table(header: &str, angles: [[f64; 2]; 4], units_per_degree: f64) -> String {
    table(header, &words("HVDR", 2), |_, setting| {
        let plates = setting.chars().flat_map(|letter| angles["HVDR".find(letter).unwrap()]);
        let cells: String = plates.map(|angle| format!("{},", angle * units_per_degree)).collect();
        format!("{cells}{}", 1e5 * probability(&plate_state(), &ket(setting)))
    })
}

#[test]
fn reads_plate_angles() {
    assert_recovers(&tomo(plate_table(PLATE_HEADER, QUARTER_FIRST, 1.0), &[]), &plate_state());
}

#[test]
fn half_wave_first_reorders_plates() {
    let result = tomo(plate_table(PLATE_HEADER, HALF_FIRST, 1.0), &["--half-wave-first"]);
    assert_recovers(&result, &plate_state());
}

#[test]
fn swap_circular_conjugates_plate_kets() {
    let result = tomo(plate_table(PLATE_HEADER, QUARTER_FIRST, 1.0), &["--swap-circular"]);
    assert_recovers(&result, &plate_state().conjugate());
}

#[test]
fn plate_angles_in_radians_require_unit() {
    let to_table = |header| plate_table(header, QUARTER_FIRST, 1f64.to_radians());
    assert_rejected(&["tomo"], &to_table(PLATE_HEADER), &["radians"]);
    let with_units = to_table("QWP A (rad),HWP A (rad),qwp_b_rad,hwp_b_rad,counts");
    assert_recovers(&tomo(with_units, &[]), &plate_state());
}
