//! The report of `process`.

use maud::{Html, html};

use crate::analysis::process::Analysis;
use crate::error::Result;
use crate::model::process::format_pauli_name;
use crate::render::page;
use crate::render::state::html::{counts, heatmaps, render_overview};
use crate::statistics::comparison::Comparison;

/// One page, with a section for each analysis.
pub fn page(analyses: &[Analysis]) -> Result<String> {
    page::render_analyses(
        ["Process tomography", "experiments"],
        analyses,
        |item| &item.findings.name,
        render_section,
    )
}

fn render_section(analysis: &Analysis) -> Result<Html> {
    let findings = &analysis.findings;
    let basis_name = |index| findings.system.basis_name(index);
    Ok(html! {
        (render_overview(findings))
        h2 { "Pauli transfer matrix" }
        @if findings.has_undetermined_quantity() { p { "This is one of many channels that fit equally well." } }
        .row { (render_transfer_maps(analysis)?) }
        details { summary { "As numbers" } pre { (analysis.format_transfer_matrix()) } }
        h2 { "Choi matrix" }
        (heatmaps::render_complex_matrix("J", analysis.choi(), &basis_name)?)
        details { summary { "As numbers" } pre { (analysis.format_choi()) } }
        @if let Comparison::Counts(outcomes) = &findings.comparison {
            h2 { "Measured and fitted counts" }
            (counts::render_outcomes(outcomes)?)
        }
        p.note { (findings.conventions) }
    })
}

/// The transfer matrix, and its difference from the target's on a separate colour scale.
fn render_transfer_maps(analysis: &Analysis) -> Result<Html> {
    let (matrix, name) =
        (&analysis.transfer_matrix, |index| format_pauli_name(index, analysis.qubits));
    let caption = "What the Pauli string below becomes, as a sum of those on the left.";
    let fitted = [("fitted".to_owned(), matrix.clone())];
    let fitted = heatmaps::render_heatmaps(caption, &fitted, matrix.amax().max(1.0), &name)?;
    let Some(ideal) = &analysis.ideal_transfer_matrix else { return Ok(fitted) };
    let error = matrix - ideal;
    // The scale is labelled to two decimals.
    let max = (100.0 * error.amax()).ceil().max(1.0) / 100.0;
    let caption = "The error of the gate, with the shot noise, on a scale of its own.";
    let error =
        heatmaps::render_heatmaps(caption, &[("fitted less target".into(), error)], max, &name)?;
    // Each takes half of the row, where that leaves it legible.
    Ok(html! { @for map in [fitted, error] { div style="flex: 1 1 340px" { (map) } } })
}
