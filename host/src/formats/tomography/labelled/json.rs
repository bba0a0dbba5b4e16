//! Counts as a JSON object with a key for each setting: `{"HH": 34749, "HV": 324}`.

use crate::error::{Context, Result, ensure, message};
use crate::formats::tomography::letters::is_letters;
use crate::formats::tomography::pauli::parse_count;
use crate::formats::tomography::{Apparatus, memory};
use crate::model::experiment::Experiment;
use crate::table::json::{Json, Object};
use crate::table::{matches_synonym, quote_text, split_unit};

pub fn is_format(object: &Object) -> bool {
    let is_count = |(key, value): &(&str, Json)| value.number().is_some() && is_letters(key);
    2 * object.members().filter(is_count).count() > object.members().count()
}

/// Beside the settings, the object may have a counting time in seconds and text metadata.
pub fn read(object: &Object, apparatus: &Apparatus) -> Result<Experiment> {
    let (mut apparatus, mut counts, mut notes) = (apparatus.clone(), Vec::new(), Vec::new());
    for (key, value) in object.members() {
        let is_time = matches_synonym(key, super::conditions::SECONDS);
        if is_time && split_unit(key).1.is_none() {
            ensure!(
                apparatus.integration_time.is_none(),
                "{} states the time: omit {OPT_INTEGRATION_TIME}",
                quote_text(key)
            );
            apparatus.integration_time = Some(parse_count(value).context(quote_text(key))?);
        } else if is_letters(key) || value.text().is_none() {
            counts.push((key, parse_count(value).with_context(|| quote_text(key))?));
        } else if key != "comment" {
            notes.push(message!("The key {} was not used.", quote_text(key)));
        }
    }
    let mut experiment = memory::from_labels(counts, &apparatus)?;
    experiment.notes.extend(notes);
    Ok(experiment)
}
