//! Seeded random input.

use crate::fixtures::{parse_table, parse_values};
use crate::random::Random;

#[test]
fn random_text_parses_to_finite_numbers() {
    let tokens = [
        "1", "0", "234", ".", ",", ",", ";", "\t", " ", "\n", "\n", "\r", "\"", "#", "-", "+", "e",
        "i", "(", ")", "nan", "é", "\u{a0}", "\u{2212}", "\u{feff}", "sep=", "name", "1e308",
    ];
    let mut rng = Random::new(1);
    let mut number_count = 0;
    for _ in 0..30_000 {
        let text: String = (0..rng.below(30)).map(|_| rng.pick(&tokens)).collect();
        let Ok(table) = parse_table(&text) else { continue };
        for row in table.rows() {
            for value in
                (0..table.columns().column_count()).flat_map(|column| row.parse_complex(column))
            {
                assert!(value.re.is_finite() && value.im.is_finite(), "{text:?}");
                number_count += 1;
            }
        }
    }
    assert!(number_count > 1000, "only {number_count} cells were numbers");
}

#[test]
fn random_table_round_trips_unless_ambiguous() {
    let mut rng = Random::new(2);
    let styles = [(",", "."), (", ", "."), (";", "."), (";", ","), ("\t", ","), ("  ", ".")];
    for _ in 0..20_000 {
        let (separator, mark) = rng.pick(&styles);
        let (width, height) = (rng.pick(&[2, 3, 7]), rng.pick(&[1, 2, 3, 20]));
        let mut number = || f64::from(rng.below(1 << 16) as i16) / rng.pick(&[1.0, 10.0, 1e3]);
        let expected: Vec<_> = (0..width * height).map(|_| number()).collect();
        let mut text = rng.pick(&["", "Results\n\n", "# at: 3, 4\n"]).to_owned();
        if rng.pick(&[true, false]) {
            text += &(["a", "b", "c", "d", "e", "f", "g"][..width].join(separator) + "\n");
        }
        for row in expected.chunks(width) {
            let cells: Vec<_> = row.iter().map(|x| x.to_string().replace('.', mark)).collect();
            text += &(cells.join(separator) + rng.pick(&["\n", "\r\n", "\n\n"]));
        }
        match parse_values(&text, width) {
            Ok(values) => assert_eq!(values, expected, "{text:?}"),
            Err(error) => assert!(format!("{error:#}").contains("ambiguous"), "{text:?}: {error}"),
        }
    }
}
