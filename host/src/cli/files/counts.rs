//! Files of tomography counts, each with the Quantum-Tomography conf file that belongs to it.

use std::path::{Path, PathBuf};

use super::{file_name, pairing, read_document, split_part};
use crate::error::{Result, message};
use crate::formats::tomography::{Apparatus, TomographyFile};
use crate::model::experiment::Experiment;
use crate::table::limits::MAX_FILE_BYTES;

/// The name and the data of each experiment in the files.
pub fn read_experiments(
    paths: &[PathBuf],
    apparatus: &Apparatus,
) -> Result<Vec<(String, Experiment)>> {
    let (mut data, mut confs) = (Vec::new(), Vec::new());
    for path in paths.iter().map(PathBuf::as_path) {
        let source =
            TomographyFile::from_document(file_name(path), read_document(path, MAX_FILE_BYTES)?);
        let source = source.with_part(split_part(path).1)?;
        if source.is_conf() { confs.push((path, source)) } else { data.push((path, source)) }
    }
    let data_paths: Vec<&Path> = data.iter().map(|(path, _)| *path).collect();
    let conf_paths: Vec<&Path> = confs.iter().map(|(path, _)| *path).collect();
    let mut all_experiments = Vec::new();
    for ((path, source), conf) in
        data.into_iter().zip(pairing::pair_conf_files(&data_paths, &conf_paths)?)
    {
        let mut experiments = match conf {
            Some(conf) => source.with_conf(&confs[conf].1)?.parse_all(apparatus)?,
            None => source.parse_all(apparatus)?,
        };
        if let Some(unused_conf) = pairing::find_sibling_conf(path).filter(|_| conf.is_none()) {
            let warning = message!("{} was not named, and so is not used", unused_conf.display());
            experiments
                .iter_mut()
                .for_each(|(_, experiment)| experiment.warnings.push(warning.clone()));
        }
        all_experiments.append(&mut experiments);
    }
    Ok(all_experiments)
}
