//! Results as text for the terminal.

/// Replaces each control character by its JSON escape, so that user text cannot control the terminal.
pub fn escape_controls(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character.is_control() {
            true => escaped += &format!("\\u{:04x}", u32::from(character)),
            false => escaped.push(character),
        }
    }
    escaped
}

/// [`escape_controls`], except for line feeds.
pub fn escape_controls_in_lines(text: &str) -> String {
    text.split('\n').map(escape_controls).collect::<Vec<_>>().join("\n")
}

/// Rows of cells in aligned columns.
pub fn format_columns<S: AsRef<str>>(rows: &[impl AsRef<[S]>]) -> String {
    // A name from a file must not move the cursor or break the line.
    let sanitize = |cell: &S| cell.as_ref().replace(char::is_control, " ");
    let rows: Vec<Vec<_>> =
        rows.iter().map(|row| row.as_ref().iter().map(sanitize).collect()).collect();
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<_> = (0..rows.first().map_or(0, Vec::len)).map(|c| width(c).min(60)).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}  "));
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

/// e to the power `log`, which may be beyond the range of `f64`, with this number of `digits`.
/// A bound stays a bound if `round` rounds away from the truth.
pub fn format_exp(log: f64, digits: i32, round: fn(f64) -> f64) -> String {
    let mut exponent = (log / std::f64::consts::LN_10).floor();
    let unit = 10f64.powi(digits - 1);
    let mut mantissa = round((log - exponent * std::f64::consts::LN_10).exp() * unit) / unit;
    if mantissa >= 10.0 {
        (mantissa, exponent) = (mantissa / 10.0, exponent + 1.0);
    }
    if (-4.0..f64::from(digits.max(4))).contains(&exponent) {
        let decimals = (f64::from(digits - 1) - exponent).max(0.0) as usize;
        return format!("{:.decimals$}", mantissa * 10f64.powf(exponent));
    }
    format!("{mantissa:.*}e{exponent}", digits as usize - 1)
}
