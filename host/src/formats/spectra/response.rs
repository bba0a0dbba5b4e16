//! Response matrices and priors as tables.

use super::axis::{self, Axis, MIN_AXIS_ROWS};
use crate::error::{Result, bail, ensure, message};
use crate::model::spectra::{Prior, Response, Spectrum};
use crate::table::limits::{MAX_CHANNELS, MAX_COMPONENTS, TableLimits};
use crate::table::{ColumnChoices, Roles, Row, Table, format_list, quote_text};

impl Response {
    /// Allows for three axis columns beside the components.
    pub const TABLE_LIMITS: TableLimits =
        TableLimits { rows: MAX_CHANNELS, columns: MAX_COMPONENTS + 3 };

    /// `sample_channels` is the channel count of the sample, if there is one.
    pub fn from_table(
        mut table: Table,
        choices: &ColumnChoices,
        sample_channels: Option<usize>,
    ) -> Result<Self> {
        let mut roles = axis::assign_roles(&mut table, choices)?;
        let axis = Axis::from_table(&table, &mut roles)?;
        let (header, columns) = (table.columns(), select_components(&table, &roles));
        let (file, names) = (header.file(), columns.iter().map(|&it| header.name(it)).collect());
        let mut response = Self::new(file, names, table.parse_non_negative_rows(&columns)?)?;
        if header.names().is_none() && sample_channels == Some(response.channels() - 1) {
            ensure!(
                axis.is_absent() && response.has_numeric_header(),
                "{file} has one row more than the sample has channels. If row {} names the \
                 components, put a letter into each name, as in E1.5",
                table.row(0).line_number()
            );
            response.names =
                columns.iter().map(|&column| table.row(0).text(column).into()).collect();
            response.rows.drain(..columns.len());
            response.notes.push(message!("{file}: its first row of numbers names the components"));
        }
        response.reject_unnamed_axis(&roles, &columns)?;

        let (spectrum, unparsed_calibration) = axis.into_spectrum(&table, response.get_column(0));
        if spectrum.is_reversed {
            response.rows = response.rows.rchunks(columns.len()).flatten().copied().collect();
        }
        *response.axis = Spectrum { counts: Vec::new(), ..spectrum };
        response.warnings = header.warnings();

        let others = (0..header.column_count()).filter(|it| columns.binary_search(it).is_err());
        let mut note = format!("{file}: {} components", columns.len());
        let others = format_list(others.map(|column| header.label(column)));
        if !others.is_empty() {
            note += &format!("; not components: {others}");
        }
        note.extend(
            unparsed_calibration.map(|line| format!("; {} is not used", quote_text(&line))),
        );
        response.notes.push(note.into());
        Ok(response)
    }

    /// True if the first row is strictly monotonic and exceeds twice every other entry, as a header
    /// of energies or lifetimes does.
    fn has_numeric_header(&self) -> bool {
        let (first, rest) = self.rows.split_at(self.names.len());
        let max = |values: &[f64]| values.iter().copied().fold(0.0, f64::max);
        first.len() > 1
            && (first.is_sorted_by(|a, b| a < b) || first.is_sorted_by(|a, b| a > b))
            && max(first) > 2.0 * max(rest)
    }

    /// An axis with an unknown name is indistinguishable from a ramp, so it needs an explicit role.
    fn reject_unnamed_axis(&self, roles: &Roles, columns: &[usize]) -> Result<()> {
        if columns.len() < 2 || self.channels() < MIN_AXIS_ROWS {
            return Ok(());
        }
        let (header, selected) = (roles.columns(), roles.selected_columns("component"));
        for (index, &column) in columns.iter().enumerate().filter(|(_, it)| !selected.contains(it))
        {
            let values = self.get_column(index);
            let is_monotonic = values.is_sorted_by(|a, b| a < b) || axis::is_evenly_spaced(&values);
            if is_monotonic && (column == 0 || values.iter().any(|&value| value > 1.0)) {
                let name =
                    header.names().map_or((column + 1).to_string(), |all| all[column].clone());
                bail!(
                    "{}: {} is monotonic and may be an axis; assign it with {OPT_COLUMN} \
                     'axis={name}' (or channel, energy, time, wavelength, ignore), or with \
                     {OPT_COLUMN} 'component={name}'",
                    header.file(),
                    header.label(column)
                );
            }
        }
        Ok(())
    }
}

/// Returns the numeric columns that are neither an axis nor ignored. A role that refers to the
/// sample's table may also match one of them, which remains a component.
fn select_components(table: &Table, roles: &Roles) -> Vec<usize> {
    let selected =
        roles.choices().filter(|(_, role)| ["component", "counts", "rate"].contains(role));
    let unassigned = roles.unassigned_columns().filter(|&column| !table.is_text_column(column));
    let mut columns: Vec<_> = unassigned.chain(selected.map(|(column, _)| column)).collect();
    columns.sort_unstable();
    columns
}

impl Prior {
    pub const TABLE_LIMITS: TableLimits = TableLimits::rows(MAX_COMPONENTS);

    /// Reads one row of amplitudes, or one column with optional labels to its left.
    pub fn from_table(mut table: Table) -> Result<Self> {
        table.remove_summary_rows()?;
        let (header, last) = (table.columns(), table.columns().column_count() - 1);
        let entries: Result<_> = if table.rows().len() == 1 {
            let entry =
                |column| Ok((header.name(column), table.row(0).parse_non_negative(column)?));
            (0..=last).map(entry).collect()
        } else {
            ensure!(
                (1..last).all(|column| table.is_text_column(column)),
                "{}: the prior has {} columns; expected a label and an amplitude",
                header.file(),
                last + 1
            );
            let label = |row: Row| if last > 0 { row.text(0).into() } else { String::new() };
            table.rows().map(|row| Ok((label(row), row.parse_non_negative(last)?))).collect()
        };
        entries.map(Self::Amplitudes)
    }
}
