//! The energy calibrations of N42. Each gives the lower edge of a channel.

use crate::error::{Context, Result, bail, ensure};
use crate::formats::spectra::calibration::{apply_polynomial, evaluate_polynomial, interpolate};
use crate::formats::spectra::text::{parse_energy_unit, parse_list};
use crate::formats::spectra::xml::Attributes;
use crate::model::spectra::Spectrum;
use crate::table::quote_text;

/// A `<Calibration>` of 2006 or an `<EnergyCalibration>` of 2012, with its lists unparsed.
#[derive(Default)]
pub(super) struct Calibration {
    pub id: String,
    pub detector: String,
    unit: String,
    model: String,
    coefficients: String,
    boundaries: String,
    /// Points of the curve, in 2006.
    channels: String,
    energies: String,
    /// The deviation pairs: true energies, and their differences from the curve.
    true_energies: String,
    deviations: String,
}

impl Calibration {
    /// Returns `None` for a calibration of peak widths or efficiencies.
    pub fn from_attributes(attributes: Attributes, detector: Option<String>) -> Option<Self> {
        matches!(attributes.get("Type").to_lowercase().as_str(), "" | "energy").then(|| Self {
            id: attributes.get("id"),
            detector: detector.unwrap_or_else(|| attributes.get("Detector")),
            unit: attributes.get("EnergyUnits"),
            ..Self::default()
        })
    }

    pub fn start_equation(&mut self, attributes: Attributes) {
        let is_list = attributes.get("Form").to_lowercase().contains("lower edge");
        self.model = if is_list { "LowerChannelEdge".into() } else { attributes.get("Model") };
    }

    pub fn set_field(&mut self, name: &str, content: &str) {
        let first_word = content.split_whitespace().next().unwrap_or_default();
        let (list, content) = match name {
            "Coefficients" if self.model.eq_ignore_ascii_case("LowerChannelEdge") => {
                (&mut self.boundaries, content)
            }
            "Coefficients" | "CoefficientValues" => (&mut self.coefficients, content),
            "EnergyBoundaryValues" => (&mut self.boundaries, content),
            // A point's uncertainty may follow its value.
            "X" => (&mut self.channels, first_word),
            "Y" => (&mut self.energies, first_word),
            "EnergyValues" => (&mut self.true_energies, content),
            "EnergyDeviationValues" => (&mut self.deviations, content),
            _ => return,
        };
        list.extend([content, " "]);
    }

    /// `shared_deviations` are the detector's pairs of a true energy and its deviation, in keV.
    pub fn apply(&self, spectrum: &mut Spectrum, shared_deviations: &str) -> Result<()> {
        self.apply_curve(spectrum)?;
        let unit = parse_energy_unit(&self.unit)?;
        // A deviation d at the true energy E corrects the curve where that gives E − d.
        let mut pairs = parse_pairs(&self.true_energies, &self.deviations)?;
        pairs.extend(parse_list(shared_deviations)?.as_chunks::<2>().0);
        let mut shifts: Vec<_> = pairs.iter().map(|&[energy, d]| [energy - d, d]).collect();
        shifts.sort_by(|a, b| a[0].total_cmp(&b[0]));
        shifts.dedup_by_key(|shift| shift[0]);
        for edge in spectrum.edges.iter_mut().flatten() {
            *edge *= unit;
            if let [[low, _], .., [high, _]] = shifts[..] {
                *edge += interpolate(&shifts, edge.max(low).min(high));
            }
        }
        Ok(())
    }

    fn apply_curve(&self, spectrum: &mut Spectrum) -> Result<()> {
        let (coefficients, boundaries) =
            (parse_list(&self.coefficients)?, parse_list(&self.boundaries)?);
        let channel_count = spectrum.channel_numbers().end;
        if coefficients.iter().all(|&c| c == 0.0) {
            let mut points = parse_pairs(&self.channels, &self.energies)?;
            if !boundaries.is_empty() {
                let boundary_count = boundaries.len();
                ensure!(
                    boundary_count >= channel_count,
                    "{boundary_count} energies are too few for {channel_count} channels"
                );
                points = boundaries.iter().zip(0..).map(|(&e, i)| [f64::from(i), e]).collect();
            }
            if points.len() > 1 {
                ensure!(
                    points.is_sorted_by(|a, b| a[0] < b[0]),
                    "the channels of its points do not increase"
                );
                spectrum.calibrate(|channel| interpolate(&points, channel));
            }
            return Ok(());
        }
        match self.model.to_lowercase().as_str() {
            "" | "polynomial" => apply_polynomial(spectrum, &coefficients)?,
            // E = c₀ + c₁x + c₂x² + c₃x³ + c₄/(1 + 60x), with x the fraction of the full range.
            "fullrangefraction" => {
                let (cubic, rest) = coefficients.split_at(coefficients.len().min(4));
                let low_energy_term = rest.first().unwrap_or(&0.0);
                spectrum.calibrate(|channel| {
                    let x = channel / channel_count as f64;
                    evaluate_polynomial(cubic, x) + low_energy_term / (1.0 + 60.0 * x)
                });
            }
            _ => {
                bail!(
                    "the model {} is not supported: save it as a polynomial",
                    quote_text(&self.model)
                )
            }
        }
        Ok(())
    }
}

fn parse_pairs(first: &str, second: &str) -> Result<Vec<[f64; 2]>> {
    let (first, second) = (parse_list(first)?, parse_list(second)?);
    let pairs = first.iter().zip(&second).map(|(&x, &y)| [x, y]);
    (first.len() == second.len()).then(|| pairs.collect()).context("its two lists differ in length")
}
