//! The source of a board's model: tomography settings, or a detector's response.

use crate::device::Calibration;
use crate::error::Result;
use crate::formats::tomography::{Apparatus, TomographyFile};
use crate::model::experiment::Experiment;
use crate::model::spectra::Response;

pub enum ModelSource {
    Settings(Box<Experiment>),
    Response(Box<Response>),
}

impl ModelSource {
    /// The two-photon counts of James, Kwiat, Munro and White, as in the firmware's example.
    pub fn james() -> Result<Self> {
        let source = TomographyFile::new("james.csv".into(), include_str!("james.csv").into());
        Ok(Self::Settings(source.parse(&Apparatus::default())?.into()))
    }

    pub fn into_calibration(self) -> Result<Calibration> {
        match self {
            Self::Settings(experiment) => Calibration::from_experiment(&experiment),
            Self::Response(response) => Ok(Calibration::from_response(*response)),
        }
    }
}
