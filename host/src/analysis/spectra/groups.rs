//! Groups of degenerate components, and their totals.

use lbsda_core::poisson::{Criteria, Decision};
use serde::Serialize;

use super::component::{ComponentResult, serialize_decision};
use super::model::Analysis;

/// Above this variance inflation factor, a component is nearly a linear combination of the others.
const DEGENERATE_VIF: f64 = 1e3;
/// Above this factor, components are grouped if there are too few counts to separate them. A lower
/// value would hide more splits that the counts do measure.
const SIMILAR_VIF: f64 = 20.0;

#[derive(Clone, Debug, Serialize)]
pub struct Group {
    /// The names of the members.
    pub components: Vec<String>,
    /// Whether any member is present.
    #[serde(serialize_with = "serialize_decision")]
    pub decision: Decision,
    /// Of all members together, with its standard error.
    pub counts: f64,
    pub sigma: f64,
    pub rate: Option<f64>,
    pub rate_sigma: Option<f64>,
}

impl Group {
    pub fn name(&self) -> String {
        match self.components.as_slice() {
            [first, between @ .., last] if between.len() > 2 => {
                format!("{first}, {last} and {} more", between.len())
            }
            [others @ .., last] => format!("{} and {last}", others.join(", ")),
            [] => String::new(),
        }
    }
}

/// Finds the groups, and marks their members in `components`. `inflation` is the factor on the
/// counting errors.
pub(super) fn find_groups(
    analysis: &Analysis,
    criteria: Criteria<f64>,
    inflation: f64,
    components: &mut [ComponentResult],
    seconds: Option<f64>,
) -> Vec<Group> {
    let sets = merge_sets(analysis, criteria, components).into_iter().filter(|set| set.len() > 1);
    let mut sets: Vec<_> = sets.collect();
    sets.iter_mut().for_each(|members| members.sort_unstable());
    sets.sort_unstable();
    let group = |(index, members): (usize, Vec<usize>)| {
        for &k in &members {
            (components[k].distinct, components[k].group) = (false, Some(index));
        }
        let total = analysis.total(&members, criteria);
        let sigma = total.sigma.max(inflation * total.counting_sigma);
        let has_detected = members.iter().any(|&k| components[k].detected);
        Group {
            components: members.iter().map(|&k| components[k].name.clone()).collect(),
            decision: if has_detected { Decision::Detected } else { total.decision },
            counts: total.counts,
            sigma,
            rate: seconds.map(|seconds| total.counts / seconds),
            rate_sigma: seconds.map(|seconds| sigma / seconds),
        }
    };
    sets.into_iter().enumerate().map(group).collect()
}

/// Starts with one set for each component. A set whose total is poorly determined is joined to the
/// set with which it is most anticorrelated, until every total can be measured.
fn merge_sets(
    analysis: &Analysis,
    criteria: Criteria<f64>,
    components: &[ComponentResult],
) -> Vec<Vec<usize>> {
    let mut sets: Vec<_> = (0..components.len()).map(|k| vec![k]).collect();
    let mut set_indices: Vec<_> = (0..components.len()).collect();
    for current in 0..sets.len() {
        while !sets[current].is_empty() {
            let total = analysis.total(&sets[current], criteria);
            let Some(other) = total.partner.map(|k| set_indices[k]) else { break };
            let joint_counts =
                total.counts + sets[other].iter().map(|&k| components[k].counts).sum::<f64>();
            let three_sigma = 3.0 * total.counting_sigma;
            let is_degenerate = total.inflation > DEGENERATE_VIF && three_sigma > total.counts;
            // The joint total is significant, but either set could account for all of it.
            let is_unresolved =
                three_sigma > joint_counts && joint_counts > three_sigma / total.inflation.sqrt();
            if !(is_degenerate || total.inflation > SIMILAR_VIF && is_unresolved) {
                break;
            }
            let merged = std::mem::take(&mut sets[other]);
            merged.iter().for_each(|&k| set_indices[k] = current);
            sets[current].extend(merged);
        }
    }
    sets
}
