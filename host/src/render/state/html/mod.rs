//! The report of `tomo` and `homodyne`.

pub(crate) mod counts;
pub(crate) mod heatmaps;

use maud::{Html, html};

use crate::analysis::state::Analysis;
use crate::error::Result;
use crate::render::page;
use crate::statistics::comparison::Comparison;

/// One page, with a section for each analysis.
pub fn page(analyses: &[Analysis]) -> Result<String> {
    page::render_analyses(
        ["State tomography", "files"],
        analyses,
        |item| &item.name,
        render_section,
    )
}

/// The warnings, the quantities and the checks.
pub(crate) fn render_overview(analysis: &Analysis) -> Html {
    html! {
        p.note { (analysis.data) }
        (page::render_warnings(&analysis.solution.warnings))
        (page::render_facts(&analysis.format_results()))
        h2 { "How far to trust it" }
        (page::render_facts(&analysis.format_checks()))
    }
}

fn render_section(analysis: &Analysis) -> Result<Html> {
    Ok(html! {
        (render_overview(analysis))
        h2 { "Density matrix" }
        @if analysis.has_undetermined_quantity() { p { "This is one of many matrices that fit equally well." } }
        (heatmaps::render_density_matrix(analysis)?)
        details { summary { "As numbers" } pre { (analysis.format_matrices()) } }
        @match &analysis.comparison {
            Comparison::Counts(outcomes) => {
                h2 { "Measured and fitted counts" }
                (counts::render_outcomes(outcomes)?)
            }
            Comparison::Quadratures(sectors) => {
                h2 { "Wigner function" }
                (heatmaps::render_wigner(&analysis.metrics.state)?)
                h2 { "Measured and fitted quadratures" }
                (counts::render_quadratures(sectors)?)
            }
        }
        p.note { (analysis.conventions) }
    })
}
