//! The options that select what a board measures.

use std::path::{Path, PathBuf};

use crate::cli::commands::quantum::apparatus::ApparatusOptions;
use crate::cli::{files, output};
use crate::device::live::ModelSource;
use crate::error::{Context, Result, bail};
use crate::model::experiment::Experiment;

#[derive(clap::Args)]
pub struct SetupOptions {
    /// The settings of a tomography experiment, in any form that `tomo` reads
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A response matrix instead, with a row per channel and a named column per component
    #[arg(long, value_name = "FILE", conflicts_with_all = ["files", "ApparatusOptions"])]
    response: Option<PathBuf>,
    #[command(flatten)]
    pub apparatus: ApparatusOptions,
}

impl SetupOptions {
    /// Reads the settings or the response, if a file was given.
    pub fn read_source(&self) -> Result<Option<ModelSource>> {
        Ok(match &self.response {
            Some(path) => Some(ModelSource::Response(files::read_response(path)?.into())),
            None if self.files.is_empty() => None,
            None => {
                Some(ModelSource::Settings(read_settings(&self.files, &self.apparatus)?.into()))
            }
        })
    }

    pub fn input_paths(&self) -> Vec<&Path> {
        let paths = self.files.iter().chain(&self.response).chain(&self.apparatus.crosstalk);
        paths.map(PathBuf::as_path).collect()
    }
}

/// Reads the single experiment in `files`, and prints its warnings.
pub fn read_settings(files: &[PathBuf], apparatus: &ApparatusOptions) -> Result<Experiment> {
    let experiments = apparatus.read(files);
    let experiments =
        experiments.context("cannot read the settings (a response matrix needs --response)")?;
    let Ok([(_, experiment)]) = <[_; 1]>::try_from(experiments) else {
        bail!("the files contain several experiments, but a board measures one")
    };
    experiment.warnings.iter().for_each(output::warn);
    Ok(experiment)
}
