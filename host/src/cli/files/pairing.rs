//! Decides which conf file belongs to which data file.

use std::path::{Path, PathBuf};

use crate::error::{Result, bail};

/// For each data file, the index of its conf file.
///
/// Files pair by name, as `bell_conf.txt` with `bell_data.txt`. Otherwise, a single conf file
/// serves all data files, and as many conf files as data files pair in order.
pub fn pair_conf_files(data: &[&Path], confs: &[&Path]) -> Result<Vec<Option<usize>>> {
    let find_by_stem =
        |path: &&Path| confs.iter().position(|conf| normalize_stem(conf) == normalize_stem(path));
    let by_name: Vec<_> = data.iter().map(find_by_stem).collect();
    let Some(unused) = (0..confs.len()).find(|&conf| !by_name.contains(&Some(conf))) else {
        let shared = (confs.len() == 1 && is_generic(confs[0])).then_some(0);
        return Ok(by_name.into_iter().map(|conf| conf.or(shared)).collect());
    };
    let unused = confs[unused].display();
    if data.is_empty() {
        bail!("{unused} contains settings but no counts: pass its data file too");
    } else if confs.len() == 1 {
        Ok(vec![Some(0); data.len()])
    } else if confs.len() == data.len() && by_name.iter().all(Option::is_none) {
        Ok((0..data.len()).map(Some).collect())
    } else {
        bail!("cannot tell which data file {unused} is for: name them as X_conf.txt and X_data.txt")
    }
}

/// `bell_conf.txt`, if it exists beside `bell_data.txt`.
pub fn find_sibling_conf(data: &Path) -> Option<PathBuf> {
    let conf = data.with_file_name(data.file_name()?.to_str()?.replace("data", "conf"));
    (conf != data && conf.is_file()).then_some(conf)
}

/// The directory, and the file stem without `conf`, `data` and punctuation.
fn normalize_stem(path: &Path) -> (Option<&Path>, String) {
    let name = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let stripped =
        ["config", "conf", "data"].iter().fold(name, |name, suffix| name.replace(suffix, ""));
    (path.parent(), stripped.chars().filter(|letter| letter.is_alphanumeric()).collect())
}

/// Whether the name, such as `conf.txt`, ties the file to no data file in particular.
fn is_generic(conf: &Path) -> bool {
    normalize_stem(conf).1.is_empty()
}
