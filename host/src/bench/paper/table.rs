//! The results of one experiment as a Markdown table, which also reads well in a terminal.

use super::{Results, Run};
use crate::bench::{duration, format_three_digits};

pub fn table(results: &Results) -> String {
    let quality = results.experiment.quality();
    let header = ["method", "nats after 1 pass", "passes", "time", "nats", quality];
    let mut rows = vec![header.map(String::from)];
    rows.extend(results.runs.iter().map(format_row));
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [usize; 6] = std::array::from_fn(|column| width(column).unwrap_or(0));
    let rule = widths.map(|width| format!("{:->width$}", ":"));
    rows.insert(1, rule);
    rows[1][0] = "-".repeat(widths[0]);

    let mut text = format!("{}\n\n", results.title());
    for [method, cells @ ..] in &rows {
        text += &format!("| {method:<0$} |", widths[0]);
        for (cell, width) in cells.iter().zip(&widths[1..]) {
            text += &format!(" {cell:>width$} |");
        }
        text += "\n";
    }
    text += &format!("\nAt the optimum the {quality} is {:.4}.", results.quality_of_optimum);
    if let Some(bytes) = results.peak_memory {
        text += &format!(" Peak memory so far: {:.0} MB.", bytes as f64 / 1e6);
    }
    text + "\n"
}

fn format_row(run: &Run) -> [String; 6] {
    let after_one_pass = run.checkpoints.iter().find(|checkpoint| checkpoint.passes == 1.0);
    let last = run.last();
    [
        run.method.label().into(),
        after_one_pass.map_or("-".into(), |checkpoint| format_three_digits(checkpoint.error)),
        if last.passes.fract() == 0.0 {
            last.passes.to_string()
        } else {
            format_three_digits(last.passes)
        },
        duration(last.seconds),
        // The optimum itself is certified only to this gap.
        if last.error < 1e-3 { "< 0.001".into() } else { format_three_digits(last.error) },
        format!("{:.4}", last.quality),
    ]
}
