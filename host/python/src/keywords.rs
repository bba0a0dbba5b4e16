//! The keywords of a call, as the library's options.

use std::fmt::Display;
use std::str::FromStr;

use host::analysis::state::AnalysisOptions;
use host::device::instrument::Device;
use host::error::{Context, format_error};
use host::formats::tomography::{Apparatus, ReadoutError, crosstalk_matrix};
use host::model::experiment::MAX_DIM;
use host::solver::{Precision, Settings};
use host::table::limits::{self, TableLimits};
use host::table::{ColumnChoice, ColumnChoices};
use lbsda_core::quantum::{Loss, PlateOrder};
use pyo3::conversion::FromPyObjectOwned;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::error::Result;
use crate::input::Input;

/// A keyword that is absent or `None` has no value.
#[derive(FromPyObject)]
pub struct Keywords<'py>(Bound<'py, PyDict>);

impl<'py> Keywords<'py> {
    pub fn py(&self) -> Python<'py> {
        self.0.py()
    }

    pub fn get_object(&self, name: &str) -> Result<Option<Bound<'py, PyAny>>> {
        Ok(self.0.get_item(name)?.filter(|value| !value.is_none()))
    }

    pub fn get<T: FromPyObjectOwned<'py>>(&self, name: &str) -> Result<Option<T>> {
        let invalid_value = |cause: PyErr| format_error!("{name}: {}", cause.value(self.py()));
        let extract = |value: Bound<'py, PyAny>| {
            value.extract::<T>().map_err(|error| invalid_value(error.into()))
        };
        Ok(self.get_object(name)?.map(extract).transpose()?)
    }

    pub fn get_or_default<T: FromPyObjectOwned<'py> + Default>(&self, name: &str) -> Result<T> {
        Ok(self.get(name)?.unwrap_or_default())
    }

    pub fn get_flag(&self, name: &str) -> Result<bool> {
        self.get_or_default(name)
    }

    /// A string in the command line's syntax.
    pub fn get_parsed<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>> {
        Ok(self.get::<String>(name)?.map(|text| parse(name, &text)).transpose()?)
    }

    /// The value of the variant that the keyword names, ignoring case.
    pub fn get_choice<T: Copy>(&self, name: &str, variants: &[(&str, T)]) -> Result<Option<T>> {
        let find_variant = |text: String| {
            let variant = variants.iter().find(|(name, _)| name.eq_ignore_ascii_case(&text));
            variant.map(|&(_, value)| value).with_context(|| {
                let names: Vec<_> = variants.iter().map(|&(name, _)| name).collect();
                format!("{name}: expected {}", names.join(" or "))
            })
        };
        Ok(self.get(name)?.map(find_variant).transpose()?)
    }

    pub fn get_positive(&self, name: &str) -> Result<Option<f64>> {
        let value = self.get(name)?;
        let is_valid = limits::check_range(name, value, f64::MIN_POSITIVE..=f64::MAX).is_ok();
        Ok(is_valid
            .then_some(value)
            .with_context(|| format!("{name}: expected a number above 0"))?)
    }

    pub fn get_input(&self, name: &str) -> Result<Option<Input>> {
        Ok(self.get_object(name)?.map(|object| Input::extract(name, &object)).transpose()?)
    }

    pub fn require_input(&self, name: &str) -> Result<Input> {
        Ok(self.get_input(name)?.with_context(|| format!("{name} is missing"))?)
    }

    pub fn get_vector(&self, name: &str) -> Result<Option<Vec<f64>>> {
        Ok(self.get_input(name)?.map(|data| data.into_real()?.into_vector()).transpose()?)
    }

    pub fn get_settings(&self) -> Result<Settings> {
        let precision =
            self.get_choice("precision", &[("f64", Precision::F64), ("f32", Precision::F32)])?;
        let device = self.get_parsed::<Device>("device")?.map(Into::into);
        let settings =
            Settings { precision: precision.unwrap_or_default(), device, ..Settings::default() };
        Ok(settings.with_gap(self.get_positive("gap")?))
    }

    /// Omits the target, which may depend on the data.
    pub fn get_analysis_options(&self) -> Result<AnalysisOptions> {
        let resamples = self.get("resamples")?;
        let with_errors = self.get_flag("errors")? || resamples.is_some();
        Ok(AnalysisOptions {
            settings: self.get_settings()?,
            all_intervals: with_errors,
            errors: with_errors.then_some(resamples),
            seed: self.get_or_default("seed")?,
            swap_circular: self.get_flag("swap_circular")?,
            ..AnalysisOptions::default()
        })
    }

    /// Each item of `column` is `ROLE=NAME`, or a pair of a role and a name.
    pub fn get_column_choices(&self) -> Result<ColumnChoices> {
        let mut columns = Vec::new();
        for item in self.get_or_default::<Vec<Bound<PyAny>>>("column")? {
            let choice = match item.extract::<(String, String)>() {
                Ok((role, name)) => ColumnChoice::new(&role, &name),
                Err(_) => item.to_string().parse(),
            };
            columns.push(choice.context("column")?);
        }
        Ok(ColumnChoices { columns, decimal: self.get_parsed("decimal")? })
    }

    pub fn get_efficiency(&self) -> Result<Option<Loss<f64>>> {
        let loss =
            |fraction| Loss::new(fraction).context("efficiency: expected above 0 and at most 1");
        Ok(self.get("efficiency")?.map(loss).transpose()?)
    }

    /// A string as on the command line, a probability, or a list of probabilities and pairs.
    pub fn get_readout_error(&self) -> Result<Option<ReadoutError>> {
        #[derive(FromPyObject)]
        enum Entry {
            Symmetric(f64),
            Pair([f64; 2]),
        }
        const NAME: &str = "readout_error";
        let entries = match self.get_object(NAME)? {
            Some(object) if !object.is_instance_of::<PyString>() => match object.extract() {
                Ok(probability) => vec![Entry::Symmetric(probability)],
                Err(_) => self.get_or_default(NAME)?,
            },
            _ => return self.get_parsed(NAME),
        };
        let pairs = entries.into_iter().map(|entry| match entry {
            Entry::Symmetric(probability) => [probability; 2],
            Entry::Pair(pair) => pair,
        });
        let pairs: Vec<_> = pairs.collect();
        for &probability in pairs.as_flattened() {
            limits::check_range(NAME, Some(probability), 0.0..=1.0)?;
        }
        Ok(Some(ReadoutError(pairs)))
    }

    pub fn get_apparatus(&self) -> Result<Apparatus> {
        let read_crosstalk =
            |input: Input| crosstalk_matrix(&input.into_table(TableLimits::square(MAX_DIM))?);
        let is_half_first = self.get_flag("half_wave_first")?;
        let apparatus = Apparatus {
            swap_circular: self.get_flag("swap_circular")?,
            plate_order: if is_half_first {
                PlateOrder::HalfFirst
            } else {
                PlateOrder::QuarterFirst
            },
            window: self.get("window")?,
            integration_time: self.get("integration_time")?,
            dark_rate: self.get("dark_rate")?,
            readout_error: self.get_readout_error()?,
            crosstalk: self.get_input("crosstalk")?.map(read_crosstalk).transpose()?,
            measurement_indices: self.get("measurement_indices")?,
            columns: self.get_column_choices()?,
        };
        self.check_exclusive(&["readout_error", "crosstalk"]).map(|()| apparatus)
    }

    /// Fails if more than one of these keywords is present. `False` counts as absent.
    pub fn check_exclusive(&self, names: &[&str]) -> Result<()> {
        let mut present = Vec::new();
        for &name in names {
            let value = self.get_object(name)?;
            present.extend(value.filter(|value| value.extract().unwrap_or(true)).map(|_| name));
        }
        Ok((present.len() <= 1)
            .then_some(())
            .with_context(|| format!("pass only one of {}", present.join(" and ")))?)
    }
}

pub fn parse<T: FromStr<Err: Display>>(name: &str, text: &str) -> host::error::Result<T> {
    text.parse().map_err(|cause| format_error!("{name}: {cause}"))
}
