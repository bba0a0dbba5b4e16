//! The results of one experiment as an SVG file: error and quality, against time and passes.

use lbsda_core::fit::DEFAULT_GAP;
use plotters::coord::ranged1d::{AsRangedCoord, ValueFormatter};
use plotters::prelude::*;

use super::{Checkpoint, Method, Results};
use crate::error::Result;
use crate::render::page::{Canvas, FONT, GRID, PALETTE};

const SIZE: (u32, u32) = (940, 680);
/// Errors below this many nats are drawn on the lower edge.
const MIN_ERROR: f64 = DEFAULT_GAP / 2.0;

/// What an axis shows: its title, and its value at a checkpoint.
type Axis<'a> = (&'a str, fn(&Checkpoint) -> f64);

pub fn plot(results: &Results) -> Result<String> {
    let mut svg = String::new();
    draw(&SVGBackend::with_string(&mut svg, SIZE).into_drawing_area(), results)?;
    Ok(svg)
}

fn draw(canvas: &Canvas, results: &Results) -> Result<()> {
    canvas.fill(&WHITE)?;
    let (top, panels) = canvas.split_vertically(66);
    top.draw(&Text::new(results.title(), (16, 12), (FONT.0, 20)))?;
    draw_legend(&top, results)?;

    let x_axes: [Axis; 2] =
        [("seconds", |checkpoint| checkpoint.seconds), ("passes", |checkpoint| checkpoint.passes)];
    let error: Axis = ("nats from the optimum", |checkpoint| checkpoint.error.max(MIN_ERROR));
    let quality: Axis = (results.experiment.quality(), |checkpoint| checkpoint.quality);
    let errors = MIN_ERROR..2.0 * compute_range(results, error).1;
    let (lowest, highest) = compute_range(results, quality);
    let qualities = (lowest - 0.02).max(0.0)..highest + 0.02;
    let panels = panels.split_evenly((2, 2));
    for (column, x) in x_axes.into_iter().enumerate() {
        draw_panel(&panels[column], results, [x, error], errors.clone().log_scale())?;
        draw_panel(&panels[2 + column], results, [x, quality], qualities.clone())?;
    }
    Ok(canvas.present()?)
}

fn draw_panel<Y>(canvas: &Canvas, results: &Results, [x, y]: [Axis; 2], y_range: Y) -> Result<()>
where
    Y: AsRangedCoord<Value = f64, CoordDescType: ValueFormatter<f64>>,
{
    let (min, max) = compute_range(results, x);
    let mut chart = ChartBuilder::on(canvas)
        .margin(8)
        .margin_right(24)
        .x_label_area_size(40)
        .y_label_area_size(64)
        .build_cartesian_2d((min.max(1e-7) / 1.5..max * 1.5).log_scale(), y_range)?;
    let mut mesh = chart.configure_mesh();
    mesh.x_desc(x.0).y_desc(y.0).label_style(FONT).bold_line_style(GRID).max_light_lines(0);
    mesh.x_label_formatter(&format_tick).y_label_formatter(&format_tick).y_labels(8).draw()?;
    for run in &results.runs {
        let position = |checkpoint: &Checkpoint| (x.1(checkpoint), y.1(checkpoint));
        let colour = select_colour(run.method);
        let line = LineSeries::new(run.checkpoints.iter().map(position), colour.stroke_width(2));
        chart.draw_series(line)?;
        chart.draw_series([Circle::new(position(run.last()), 3, colour.filled())])?;
    }
    Ok(())
}

fn draw_legend(canvas: &Canvas, results: &Results) -> Result<()> {
    let mut left = 16;
    for run in &results.runs {
        let (label, pen) = (run.method.label(), select_colour(run.method).stroke_width(3));
        canvas.draw(&PathElement::new([(left, 50), (left + 20, 50)], pen))?;
        canvas.draw(&Text::new(label, (left + 25, 45), FONT))?;
        left += 48 + 6 * label.chars().count() as i32;
    }
    Ok(())
}

/// The minimum and the maximum value on an axis.
fn compute_range(results: &Results, (_, value): Axis) -> (f64, f64) {
    let values = results.runs.iter().flat_map(|run| &run.checkpoints).map(value);
    values.fold((f64::INFINITY, 0.0), |(min, max), value| (min.min(value), max.max(value)))
}

fn format_tick(value: &f64) -> String {
    let rounded = *value as f32;
    let is_short = rounded == 0.0 || (0.009..1001.0).contains(&rounded);
    if is_short { rounded.to_string() } else { format!("{rounded:e}") }
}

fn select_colour(method: Method) -> RGBColor {
    PALETTE[match method {
        Method::LbSdaD => 0,
        Method::Certified => 1,
        Method::Stream => 2,
        // These two never appear in one plot.
        Method::RRhoR | Method::Em => 3,
        Method::Osem => 4,
        Method::LbSda1 => 5,
        Method::Gradient => 6,
    }]
}
