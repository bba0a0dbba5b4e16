//! Tables that lbsda produces: simulated and measured counts.

use crate::error::Result;

/// The cells of one column.
pub enum Column {
    Numbers(Vec<f64>),
    Texts(Vec<String>),
}

/// Columns of equal length, each with its name.
pub type NamedColumns = Vec<(String, Column)>;

/// Formats CSV. Numbers have `decimals` decimal places, or else the shortest exact form.
pub fn format_csv(columns: &NamedColumns, decimals: Option<usize>) -> Result<String> {
    let mut csv = csv::Writer::from_writer(Vec::new());
    csv.write_record(columns.iter().map(|(name, _)| name))?;
    let row_count = columns.first().map_or(0, |(_, column)| match column {
        Column::Numbers(numbers) => numbers.len(),
        Column::Texts(texts) => texts.len(),
    });
    for row in 0..row_count {
        csv.write_record(columns.iter().map(|(_, column)| match (column, decimals) {
            (Column::Numbers(numbers), Some(decimals)) => format!("{:.decimals$}", numbers[row]),
            (Column::Numbers(numbers), None) => numbers[row].to_string(),
            (Column::Texts(texts), _) => texts[row].clone(),
        }))?;
    }
    Ok(String::from_utf8(csv.into_inner()?)?)
}
