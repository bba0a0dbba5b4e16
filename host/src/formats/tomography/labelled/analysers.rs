//! Settings as the angles of wave plates and polarisers.

use std::f64::consts::TAU;

use lbsda_core::quantum::{PlateOrder, analyser_ket};
use nalgebra::Complex;

use super::indexed::{assign_indexed, find_indexed};
use super::unassigned::format_ignore_options;
use crate::error::{Result, bail, ensure, ok};
use crate::formats::tomography::Apparatus;
use crate::formats::tomography::letters::is_letter_column;
use crate::table::{Dimension, Roles, Row, Table};

/// The name stems of the quarter-wave plate, the half-wave plate and the polariser.
pub const STEMS: [&[&str]; 3] = [&["qwp"], &["hwp"], &["polariser", "polarizer"]];

/// The angle columns of one photon's optics, in the order of [`STEMS`].
pub struct Analyser([Option<AngleColumn>; 3]);

#[derive(Clone, Copy)]
struct AngleColumn {
    column: usize,
    radians_per_unit: f64,
}

impl Analyser {
    /// Returns an analyser for each photon, or none if the angles do not give the settings.
    pub fn find_all(table: &Table, roles: &mut Roles) -> Result<Vec<Self>> {
        let [quarter, half, polariser] = STEMS.map(|stems| find_indexed(roles, stems));
        let (quarter, half, mut polariser) = (quarter?, half?, polariser?);
        polariser.retain(|_, column| table.row(0).is_number(*column));
        let optics = [quarter, half, polariser];
        let mut photons: Vec<_> = optics.iter().flat_map(|columns| columns.keys()).collect();
        photons.sort();
        photons.dedup();
        let photons: Vec<_> =
            photons.iter().map(|&key| optics.each_ref().map(|map| map.get(key).copied())).collect();

        // Letters are complete where a file logs only some of the optics.
        let has_letters = roles.unassigned_columns().any(|column| is_letter_column(table, column));
        let file = table.columns().file();
        let is_constant = |photon: &&[Option<usize>; 3]| {
            let is_chosen = |column| roles.choices().any(|(chosen, _)| chosen == column);
            photon.iter().flatten().all(|&column| !table.is_varying(column) && !is_chosen(column))
        };
        for photon in &photons {
            match photon {
                [Some(_), Some(_), _] | [Some(_), _, Some(_)] => {}
                _ if has_letters => return Ok(Vec::new()),
                [None, None, _] => {}
                _ => bail!(
                    "{file}: {} is not a whole analyser. Each photon needs both plates (qwp1 and \
                     hwp1), or qwp1 and polariser1; {OPT_COLUMN} qwp1=NAME says which is which",
                    table.columns().label(photon[0].or(photon[1]).unwrap_or_default())
                ),
            }
        }
        if let Some(photon) = photons.iter().find(is_constant)
            && !photons.iter().all(|photon| is_constant(&photon))
        {
            let columns: Vec<_> = photon.iter().flatten().copied().collect();
            let labels: Vec<_> = columns.iter().map(|&c| table.columns().label(c)).collect();
            let options = format_ignore_options(&columns);
            bail!(
                "{file}: the angles in {} are constant, so they may belong to the state \
                 preparation. If so, give {options}. If they analyse a photon, assign their roles, \
                 as in {OPT_COLUMN} qwp2=NAME",
                labels.join(" and ")
            );
        }

        let used_optics = STEMS.iter().zip(&optics).filter(|(_, columns)| !columns.is_empty());
        for (stems, _) in used_optics {
            assign_indexed(roles, stems)?;
        }
        let to_analyser = |photon: &[Option<usize>; 3]| {
            let [quarter, half, polariser] = photon.map(|column| {
                column.map(|column| AngleColumn::new(table, roles, column)).transpose()
            });
            Ok(Self([quarter?, half?, polariser?]))
        };
        photons.iter().map(to_analyser).collect()
    }

    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.0.into_iter().flatten().map(|angle| angle.column)
    }

    pub fn read_ket(&self, row: Row, apparatus: &Apparatus) -> Result<Vec<Complex<f64>>> {
        let read = |angle: AngleColumn| ok(row.parse_real(angle.column)? * angle.radians_per_unit);
        let [quarter, half, polariser] = self.0.map(|angle| angle.map(read).transpose());
        // Work in the polariser's frame. There an absent plate is one at angle 0 directly before
        // the polariser, which changes nothing.
        let (half, polariser) = (half?, polariser?.unwrap_or(0.0));
        let relative = |angle: Option<f64>| angle.map_or(0.0, |angle| angle - polariser);
        let order = if half.is_some() { apparatus.plate_order } else { PlateOrder::QuarterFirst };
        let ket = analyser_ket(relative(quarter?), relative(half), order);
        let ket = if apparatus.swap_circular { ket.conjugate() } else { ket };
        let (sin, cos) = polariser.sin_cos();
        Ok(vec![ket.x * cos - ket.y * sin, ket.x * sin + ket.y * cos])
    }
}

impl AngleColumn {
    fn new(table: &Table, roles: &Roles, column: usize) -> Result<Self> {
        let unit = roles.unit(column, &[Dimension::Angle])?;
        let magnitudes = table.rows().map(|row| row.parse_real(column).map_or(0.0, f64::abs));
        // In degrees, angles that vary but stay below 2π would barely change the setting.
        ensure!(
            unit.is_some() || magnitudes.fold(0.0, f64::max) > TAU || !table.is_varying(column),
            "{}, {}: these angles look like radians; add (rad) or (deg) to each angle's name, or \
             give each as in {OPT_COLUMN} 'hwp1(rad)=NAME'",
            table.columns().file(),
            table.columns().label(column)
        );
        Ok(Self { column, radians_per_unit: unit.map_or(1f64.to_radians(), |unit| unit.scale) })
    }
}
