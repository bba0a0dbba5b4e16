//! Plots of observed against fitted counts.

use std::ops::Range;

use lbsda_core::poisson::deviance;
use maud::{Html, html};
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use crate::analysis::homodyne::BIN_WIDTH;
use crate::error::Result;
use crate::render::page::{self, Canvas, FONT, GRID, PALETTE};
use crate::statistics::comparison::{FittedCount, Sector};

/// With more outcomes than this, a plot shows an even sample and the worst, to keep the page small.
const MAX_POINTS: usize = 1500;
const LISTED_RESIDUALS: usize = 5;

type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

fn draw_axes<'a, 'b>(
    canvas: &'a Canvas<'b>,
    x: (&str, Range<f64>),
    y: (&str, Range<f64>),
) -> Result<Chart<'a, 'b>> {
    let mut chart = ChartBuilder::on(canvas)
        .margin(10)
        .margin_right(20)
        .x_label_area_size(40)
        .y_label_area_size(66)
        .build_cartesian_2d(x.1, y.1)?;
    let short = |value: &f64| match value.abs() {
        1e6.. => format!("{value:.1e}"),
        _ => ((value * 1e6).round() / 1e6 + 0.0).to_string(),
    };
    (chart.configure_mesh().label_style(FONT).x_desc(x.0).y_desc(y.0))
        .x_labels(6)
        .y_labels(6)
        .x_label_formatter(&short)
        .y_label_formatter(&short)
        .bold_line_style(GRID)
        .max_light_lines(0)
        .draw()?;
    Ok(chart)
}

/// The signed root of the deviance: in units of shot noise, even where counts are few.
fn residual(outcome: &FittedCount) -> f64 {
    let size: f64 = deviance([(outcome.counts, outcome.expected)]);
    size.max(0.0).sqrt().copysign(outcome.counts - outcome.expected)
}

pub fn render_outcomes(outcomes: &[FittedCount]) -> Result<Html> {
    let residuals: Vec<f64> = outcomes.iter().map(residual).collect();
    let mut worst: Vec<usize> = (0..outcomes.len()).collect();
    worst.sort_by(|&a, &b| residuals[b].abs().total_cmp(&residuals[a].abs()));
    let mut shown: Vec<usize> = (0..outcomes.len()).collect();
    let mut note = String::new();
    if outcomes.len() > MAX_POINTS {
        // An odd stride cycles through the 2ⁿ detector combinations. An even one could show only
        // some.
        shown = shown.into_iter().step_by(outcomes.len().div_ceil(MAX_POINTS) | 1).collect();
        shown.extend(&worst[..50]);
        note = format!(" Shown: a sample of the {} outcomes, and the worst.", outcomes.len());
    }
    let radius = if shown.len() > 100 { 2 } else { 4 };
    let dot = |index: (f64, f64)| Circle::new(index, radius, PALETTE[0].mix(0.7).filled());

    let top = 1.05 * outcomes.iter().fold(0.0, |top, item| item.counts.max(item.expected).max(top));
    let caption = format!("A perfect fit lies on the line.{note}");
    let scatter = page::render_figure(&caption, (420, 300), |canvas| {
        let mut chart =
            draw_axes(canvas, ("fitted counts", 0.0..top), ("measured counts", 0.0..top))?;
        chart.draw_series(LineSeries::new([(0.0, 0.0), (top, top)], PALETTE[6]))?;
        chart.draw_series(
            shown.iter().map(|&index| dot((outcomes[index].expected, outcomes[index].counts))),
        )?;
        Ok(())
    })?;
    let (end, height) = (outcomes.len() as f64 + 1.0, 1.1 * residuals[worst[0]].abs().max(3.0));
    let caption = "Measured less fitted. Shot noise leaves 95% of the outcomes within the band.";
    let errors = page::render_figure(caption, (500, 300), |canvas| {
        let mut chart =
            draw_axes(canvas, ("outcome", 0.0..end), ("standard deviations", -height..height))?;
        chart.draw_series([Rectangle::new(
            [(0.0, -2.0), (end, 2.0)],
            PALETTE[2].mix(0.15).filled(),
        )])?;
        chart
            .draw_series(shown.iter().map(|&index| dot((index as f64 + 1.0, residuals[index]))))?;
        Ok(())
    })?;
    Ok(html! {
        .row { (scatter) (errors) }
        table {
            tr {
                th { "furthest from the fit" }
                @for name in ["measured", "fitted", "standard deviations"] { th.number { (name) } }
            }
            @for &index in worst.iter().take(LISTED_RESIDUALS) {
                tr {
                    td { (outcomes[index].label) }
                    td.number { (outcomes[index].counts) }
                    td.number { (format!("{:.1}", outcomes[index].expected)) }
                    td.number { (format!("{:+.1}", (residuals[index] * 10.0).round() / 10.0 + 0.0)) }
                }
            }
        }
    })
}

pub fn render_quadratures(sectors: &[Sector]) -> Result<Html> {
    let bins = || sectors.iter().flat_map(|sector| &sector.bins).filter(|bin| bin.counts > 0.0);
    let half_width =
        bins().fold(0.0, |half_width, bin| bin.middle.abs().max(half_width)) + BIN_WIDTH;
    let plot = |sector: &Sector| {
        let shown = || sector.bins.iter().filter(|bin| bin.middle.abs() < half_width);
        let top = 1.08 * shown().fold(0.0, |top, bin| bin.counts.max(bin.expected).max(top));
        let caption = format!("Phases within 15° of {:.0}°", sector.phase.to_degrees());
        page::render_figure(&caption, (300, 190), |canvas| {
            let mut chart =
                draw_axes(canvas, ("quadrature", -half_width..half_width), ("events", 0.0..top))?;
            chart.draw_series(shown().map(|bin| {
                let (left, right) = (bin.middle - BIN_WIDTH / 2.0, bin.middle + BIN_WIDTH / 2.0);
                Rectangle::new([(left, 0.0), (right, bin.counts)], PALETTE[5].filled())
            }))?;
            let fitted = shown().map(|bin| (bin.middle, bin.expected));
            chart.draw_series(LineSeries::new(fitted, PALETTE[1].stroke_width(2)))?;
            Ok(())
        })
    };
    Ok(html! {
        p.note { "Bars are the measured events, and lines what the fitted state predicts." }
        .row { @for sector in sectors { (plot(sector)?) } }
    })
}
