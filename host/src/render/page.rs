//! The parts that all reports share. Every string that they take is escaped.

use maud::{DOCTYPE, Html, html};
use plotters::coord::Shift;
use plotters::prelude::{DrawingArea, IntoDrawingArea, RGBColor, SVGBackend};

use crate::error::{Message, Result};
use crate::formats::marker;

/// What a figure is drawn on.
pub type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;

/// The font of axis labels and legends.
pub const FONT: (&str, u32) = ("sans-serif", 15);

/// The colour of grid lines.
pub const GRID: RGBColor = RGBColor(230, 232, 236);

/// Colours for series, which colour-blind readers can distinguish (Okabe and Ito).
pub const PALETTE: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(110, 110, 110),
];

const STYLE: &str = "
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2128; background: #fff;
       max-width: 980px; margin: 1.5rem auto; padding: 0 1rem; }
h1 { font-size: 1.5rem; margin: 0 0 .6rem; overflow-wrap: anywhere; }
h2 { font-size: 1.15rem; margin: 1.4rem 0 .5rem; border-bottom: 1px solid #d8dce1;
     overflow-wrap: anywhere; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .12rem 1.2rem .12rem 0; text-align: left; vertical-align: top; }
th { font-weight: 500; color: #57606a; white-space: nowrap; }
.number { text-align: right; white-space: nowrap; }
.warning { background: #fff6dd; border-left: 4px solid #e69f00; padding: .4rem .8rem; margin: .5rem 0; }
.row { display: flex; flex-wrap: wrap; gap: .5rem 1.2rem; }
figure { margin: .6rem 0; max-width: 100%; }
figure svg { max-width: 100%; height: auto; }
figcaption, footer, .note { color: #57606a; font-size: .88rem; }
figcaption { width: 0; min-width: 100%; }
pre { overflow-x: auto; }
footer { margin-top: 2rem; }
";

/// A whole page, without external resources.
pub fn render_document(title: &str, body: Html) -> String {
    let page = html! {
        (DOCTYPE)
        (Html::from_already_escaped(marker::mark_markup("")))
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (Html::from_already_escaped_const(STYLE)) }
            }
            body {
                h1 { (title) }
                (body)
                footer { "lbsda " (env!("CARGO_PKG_VERSION")) }
            }
        }
    };
    page.into_string()
}

/// A page with one section for each analysis. The title counts several as `plural`.
pub fn render_analyses<A>(
    [subject, plural]: [&str; 2],
    analyses: &[A],
    name: impl Fn(&A) -> &str,
    render_section: impl Fn(&A) -> Result<Html>,
) -> Result<String> {
    let title = match analyses {
        [only] => format!("{subject} of {}", name(only)),
        several => format!("{subject} of {} {plural}", several.len()),
    };
    let body = html! {
        @for analysis in analyses {
            @if analyses.len() > 1 { h1 { (name(analysis)) } }
            (render_section(analysis)?)
        }
    };
    Ok(render_document(&title, body))
}

/// A table of names and their values.
pub fn render_facts(rows: &[(impl AsRef<str>, String)]) -> Html {
    html! {
        table { @for (name, value) in rows { tr { th { (name.as_ref()) } td { (value) } } } }
    }
}

pub fn render_warnings(warnings: &[Message]) -> Html {
    html! { @for warning in warnings { p.warning { "Warning: " (warning) } } }
}

/// A plot of the given width and height, as inline SVG.
pub fn render_figure(
    caption: &str,
    size: (u32, u32),
    draw: impl FnOnce(&Canvas) -> Result<()>,
) -> Result<Html> {
    let mut svg = String::new();
    {
        let canvas = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        draw(&canvas)?;
        canvas.present()?;
    }
    // plotters escapes the text that it draws.
    Ok(html! { figure { (Html::from_already_escaped(svg)) figcaption { (caption) } } })
}
