//! Heat maps of matrices and of the Wigner function.

use maud::Html;
use nalgebra::DMatrix;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::analysis::state::Analysis;
use crate::error::Result;
use crate::linalg::folded::{Matrix, state};
use crate::render::page::{self, Canvas, FONT, PALETTE};
use crate::render::state::PARTS;

const SCALE_WIDTH: u32 = 90;

/// Blue for +1, white for 0 and orange for −1.
fn colour(level: f64) -> RGBColor {
    let RGBColor(red, green, blue) = PALETTE[usize::from(level < 0.0)];
    let fade = |full: u8| (255.0 - level.abs().min(1.0) * f64::from(255 - full)).round() as u8;
    RGBColor(fade(red), fade(green), fade(blue))
}

fn label(
    canvas: &Canvas,
    text: &str,
    index: (i32, i32),
    side: HPos,
    text_colour: RGBColor,
) -> Result<()> {
    let style = FONT.into_font().color(&text_colour).pos(Pos::new(side, VPos::Center));
    Ok(canvas.draw_text(text, &style, index)?)
}

/// Draws the colour scale on the right, and returns what is left of the canvas.
fn draw_colour_scale<'a>(canvas: &Canvas<'a>, max: f64) -> Result<Canvas<'a>> {
    const STEPS: i32 = 40;
    let (width, height) = canvas.dim_in_pixel();
    let (rest, scale) = canvas.split_horizontally(width - SCALE_WIDTH);
    let y = |step: i32| height as i32 / 2 - step * (height as i32 / 2 - 50) / STEPS;
    for step in -STEPS..STEPS {
        let fill = colour((f64::from(step) + 0.5) / f64::from(STEPS)).filled();
        scale.draw(&Rectangle::new([(14, y(step + 1)), (30, y(step))], fill))?;
    }
    for sign in [-1, 0, 1] {
        let text = format!("{:.2}", f64::from(sign) * max);
        label(&scale, &text, (36, y(sign * STEPS)), HPos::Left, BLACK)?;
    }
    Ok(rest)
}

pub fn render_density_matrix(analysis: &Analysis) -> Result<Html> {
    render_complex_matrix("ρ", &analysis.metrics.state, &|index| analysis.system.basis_name(index))
}

/// The two parts of a positive matrix. `name` gives the name of each row and column.
pub fn render_complex_matrix(
    symbol: &str,
    matrix: &Matrix,
    name: &dyn Fn(usize) -> String,
) -> Result<Html> {
    let max = matrix.diagonal().iter().fold(0.0, |max, entry| entry.re.max(max));
    let parts =
        PARTS.map(|(title, part)| (format!("{title} {symbol}"), matrix.map(|entry| part(&entry))));
    render_heatmaps("The real and the imaginary part, on one scale.", &parts, max, name)
}

/// Square matrices of one size, side by side under their titles, on a scale up to ±`max`.
pub fn render_heatmaps(
    caption: &str,
    matrices: &[(String, DMatrix<f64>)],
    max: f64,
    name: &dyn Fn(usize) -> String,
) -> Result<Html> {
    let dim = matrices[0].1.nrows();
    let (side, left, top) = (if dim <= 4 { 280 } else { 352 }, 66, 28);
    let edge = |index: usize| (index * side as usize / dim) as i32;
    let middle = |index: usize| (edge(index) + edge(index + 1)) / 2;
    // Label every n-th row and column, with n just large enough that the names do not overlap.
    let every = (dim * (name(dim - 1).len() * 8 + 6)).div_ceil(side as usize).next_power_of_two();

    let size =
        (matrices.len() as u32 * (left + side) as u32 + SCALE_WIDTH, (top + side + 28) as u32);
    page::render_figure(caption, size, |canvas| {
        let halves = draw_colour_scale(canvas, max)?.split_evenly((1, matrices.len()));
        for (half, (title, matrix)) in halves.iter().zip(matrices) {
            label(half, title, (left + side / 2, top / 2), HPos::Center, BLACK)?;
            let corner = |row, column| (left + edge(column), top + edge(row));
            for (row, column) in (0..dim).flat_map(|row| (0..dim).map(move |column| (row, column)))
            {
                let value = matrix[(row, column)];
                let (fill, corners) =
                    (colour(value / max), [corner(row, column), corner(row + 1, column + 1)]);
                if fill != WHITE {
                    half.draw(&Rectangle::new(corners, fill.filled()))?;
                }
                if dim <= 8 && value.abs() >= 0.005 || dim <= 4 {
                    let text = format!("{:.*}", if dim <= 4 { 3 } else { 2 }, value);
                    let text = text.replace("-0.000", "0.000");
                    let text_colour = if value.abs() > 0.7 * max { WHITE } else { BLACK };
                    label(
                        half,
                        &text,
                        (left + middle(column), top + middle(row)),
                        HPos::Center,
                        text_colour,
                    )?;
                }
            }
            half.draw(&Rectangle::new([corner(0, 0), corner(dim, dim)], PALETTE[6]))?;
            for index in (0..dim).step_by(every) {
                let (beside, below) =
                    ((left - 6, top + middle(index)), (left + middle(index), top + side + 14));
                label(half, &name(index), beside, HPos::Right, BLACK)?;
                label(half, &name(index), below, HPos::Center, BLACK)?;
            }
        }
        Ok(())
    })
}

pub fn render_wigner(matrix: &Matrix) -> Result<Html> {
    /// Odd, so that one cell lies on the origin.
    const CELLS: usize = 101;
    let state = state(matrix);
    let half_width = ((2.0 * state.mean_photons() + 1.0).sqrt() + 2.0).ceil();
    let index = |index: usize, offset: f64| {
        half_width * (2.0 * (index as f64 + offset) / CELLS as f64 - 1.0)
    };
    let indices = || (0..CELLS).flat_map(|x| (0..CELLS).map(move |p| (x, p)));
    let values: Vec<f64> =
        indices().map(|(x, p)| state.wigner(index(x, 0.5), index(p, 0.5))).collect();
    let min = values.iter().copied().fold(f64::INFINITY, f64::min);
    let max = values.iter().copied().fold(-min, f64::max);

    let caption = format!("W(x, p), with the loss undone. Its least value is {min:.4}.");
    page::render_figure(&caption, (460 + SCALE_WIDTH, 450), |canvas| {
        let canvas = draw_colour_scale(canvas, max)?;
        let mut chart = ChartBuilder::on(&canvas)
            .margin(8)
            .x_label_area_size(40)
            .y_label_area_size(50)
            .build_cartesian_2d(-half_width..half_width, -half_width..half_width)?;
        let cells = indices().zip(&values).map(|(position, value)| (position, colour(value / max)));
        chart.draw_series(cells.filter(|(_, fill)| *fill != WHITE).map(|((x, p), fill)| {
            Rectangle::new(
                [(index(x, 0.0), index(p, 0.0)), (index(x, 1.0), index(p, 1.0))],
                fill.filled(),
            )
        }))?;
        let mut mesh = chart.configure_mesh();
        Ok(mesh.disable_mesh().label_style(FONT).x_desc("x").y_desc("p").draw()?)
    })
}
