//! The HTML report of an unmixing.

use std::ops::Range;

use maud::{Html, html};
use plotters::coord::ranged1d::ValueFormatter;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use crate::analysis::spectra::{Curves, Unmixing};
use crate::error::Result;
use crate::render::page::{self, Canvas, FONT, GRID, PALETTE};

const WIDTH: u32 = 960;
const DATA_COLOUR: RGBColor = RGBColor(150, 155, 162);

pub fn page(unmixing: &Unmixing) -> Result<String> {
    let curves = &unmixing.curves;
    let mut rows = unmixing.format_table();
    let header = rows.remove(0);
    let is_number = |column: usize| column >= 2;
    let body = html! {
        table {
            tr {
                @for (i, name) in header.iter().enumerate() { th.number[is_number(i)] { (name) } }
            }
            @for row in rows { tr {
                // A group's members are indented.
                td style=[row[0].starts_with(' ').then_some("padding-left: 1.2rem")] { (row[0]) }
                @for (i, cell) in row.iter().enumerate().skip(1) { td.number[is_number(i)] { (cell) } }
            } }
        }
        @for remark in unmixing.list_remarks() { p { (remark) } }
        (page::render_warnings(&unmixing.solution.warnings))
        h2 { "Spectrum" }
        (page::render_figure(
            "The counts, the fit and its largest components, averaged over each bin.",
            (WIDTH, 430),
            |canvas| curves.draw_spectrum(canvas),
        )?)
        (page::render_figure(
            "Residuals in standard deviations. In a good fit they show no pattern, \
             and about 19 in 20 lie within ±2.",
            (WIDTH, 200),
            |canvas| curves.draw_residuals(canvas),
        )?)
        @if unmixing.components.len() > PALETTE.len() { (draw_distribution(unmixing)?) }
        h2 { "The fit" }
        (page::render_facts(&unmixing.list_properties()))
        p.note { (unmixing.solution.summary()) }
    };
    Ok(page::render_document(&format!("Unmixing of {}", unmixing.source), body))
}

impl Curves {
    fn x_range(&self) -> Range<f64> {
        let (low, high) = compute_range(self.positions.iter().copied());
        let margin = if high > low { 0.01 * (high - low) } else { 1.0 + low.abs() };
        low - margin..high + margin
    }

    fn points(&self, values: &[f64], floor: f64) -> Vec<(f64, f64)> {
        self.positions.iter().zip(values).map(|(&x, y)| (x, y.max(floor))).collect()
    }

    fn draw_spectrum(&self, canvas: &Canvas) -> Result<()> {
        let (min, max) = compute_range(self.counts.iter().copied().filter(|&count| count > 0.0));
        let ceiling = 2.0 * compute_range(self.fit.iter().copied()).1.max(max).max(1e-9);
        let floor = (0.1 * min).clamp(1e-8 * ceiling, 0.01 * ceiling);
        let mut chart =
            build_chart(canvas).build_cartesian_2d(self.x_range(), (floor..ceiling).log_scale())?;
        draw_axes(&mut chart, [&self.axis, "counts per channel"], 11)?;
        let dots = self
            .points(&self.counts, floor)
            .into_iter()
            .map(|point| Circle::new(point, 2, DATA_COLOUR.filled()));
        chart
            .draw_series(dots)?
            .label("counts")
            .legend(|(x, y)| Circle::new((x + 9, y), 2, DATA_COLOUR.filled()));
        let components = self
            .components
            .iter()
            .zip(PALETTE)
            .map(|((name, values), colour)| (name.as_str(), values, colour));
        let fit = self.points(&self.fit, floor);
        for (name, values, colour) in components.chain([("fit", &fit, BLACK)]) {
            let visible = values.iter().map(|&(x, y)| (x, y.clamp(floor, ceiling)));
            let line = chart.draw_series(LineSeries::new(visible, colour))?;
            line.label(name).legend(move |(x, y)| {
                PathElement::new([(x, y), (x + 18, y)], colour.stroke_width(2))
            });
        }
        let mut legend = chart.configure_series_labels();
        legend.position(SeriesLabelPosition::UpperRight).label_font(FONT);
        Ok(legend.background_style(WHITE.mix(0.85)).border_style(GRID).draw()?)
    }

    fn draw_residuals(&self, canvas: &Canvas) -> Result<()> {
        let limit =
            1.1 * compute_range(self.residuals.iter().map(|sigmas| sigmas.abs())).1.max(3.0);
        let x_range = self.x_range();
        let mut chart = build_chart(canvas).build_cartesian_2d(x_range.clone(), -limit..limit)?;
        draw_axes(&mut chart, [&self.axis, "residual"], 5)?;
        chart.draw_series([Rectangle::new(
            [(x_range.start, -2.0), (x_range.end, 2.0)],
            PALETTE[0].mix(0.1).filled(),
        )])?;
        let points = self.points(&self.residuals, -limit);
        chart.draw_series(
            points.into_iter().map(|point| Circle::new(point, 2, PALETTE[0].filled())),
        )?;
        Ok(())
    }
}

/// Draws the counts of many components, in the order of their columns.
fn draw_distribution(unmixing: &Unmixing) -> Result<Html> {
    let counts = || unmixing.components.iter().map(|component| component.counts);
    page::render_figure(
        "The counts of each component, in the order of their columns.",
        (WIDTH, 260),
        |canvas| {
            let (x_range, top) =
                (0.5..counts().len() as f64 + 0.5, 1.05 * compute_range(counts()).1.max(1.0));
            let mut chart = build_chart(canvas).build_cartesian_2d(x_range, 0.0..top)?;
            draw_axes(&mut chart, ["component", "counts"], 5)?;
            let bar = |(counts, x): (f64, i32)| {
                Rectangle::new(
                    [(f64::from(x) - 0.4, 0.0), (f64::from(x) + 0.4, counts)],
                    PALETTE[0].filled(),
                )
            };
            chart.draw_series(counts().zip(1..).map(bar))?;
            Ok(())
        },
    )
}

fn build_chart<'a, 'b>(canvas: &'a Canvas<'b>) -> ChartBuilder<'a, 'a, SVGBackend<'b>> {
    let mut builder = ChartBuilder::on(canvas);
    builder.margin(10).x_label_area_size(42).y_label_area_size(70);
    builder
}

fn draw_axes<'a, Y: Ranged<ValueType = f64> + ValueFormatter<f64>>(
    chart: &mut ChartContext<'a, SVGBackend, Cartesian2d<RangedCoordf64, Y>>,
    [x_title, y_title]: [&str; 2],
    y_tick_count: usize,
) -> Result<()> {
    let mut mesh = chart.configure_mesh();
    mesh.max_light_lines(0).bold_line_style(GRID).label_style(FONT).y_labels(y_tick_count);
    mesh.x_label_formatter(&format_tick).y_label_formatter(&format_tick);
    Ok(mesh.x_desc(x_title).y_desc(y_title).draw()?)
}

fn format_tick(value: &f64) -> String {
    // Ticks are round numbers, so converting to f32 removes only rounding noise from the label.
    let tick = *value as f32;
    if tick == 0.0 || (1e-3..1e5).contains(&tick.abs()) {
        format!("{tick}")
    } else {
        format!("{tick:e}")
    }
}

fn compute_range(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| {
        (low.min(value), high.max(value))
    })
}
