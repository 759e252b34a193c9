//! Merges findings that tell of the same defect, keeping every place.

use std::collections::HashSet;

use crate::{
    finding::{Finding, Source},
    text::words,
};

/// The share of their words that two findings have in common when they are one.
const ALIKE_AT_ONE_PLACE: f64 = 0.3;
const ALIKE_ANYWHERE: f64 = 0.75;

/// Returns the worst first.
pub fn merge(mut findings: Vec<Finding>) -> Vec<Finding> {
    // A built-in check is exact, so its wording is the one to keep.
    findings.sort_by_key(|finding| (finding.source != Source::Check, finding.rank()));
    let mut merged: Vec<Finding> = Vec::new();
    for finding in findings {
        let Some(kept) = merged.iter_mut().find(|kept| same_defect(kept, &finding)) else {
            merged.push(finding);
            continue;
        };
        kept.severity = kept.severity.max(finding.severity);
        for place in [finding.place()].into_iter().chain(finding.also) {
            if !kept.overlaps(&place.path, place.side, &(place.line..=place.line)) && !kept.also.contains(&place) {
                kept.also.push(place);
            }
        }
    }
    merged.sort_by_key(Finding::rank);
    merged
}

fn same_defect(kept: &Finding, other: &Finding) -> bool {
    if other.source == Source::Check {
        return false;
    }
    let cites = |one: &Finding, two: &Finding| {
        one.evidence.iter().any(|quote| two.overlaps(&quote.path, quote.side, &(quote.line..=quote.line)))
    };
    let one_place =
        kept.overlaps(&other.path, other.side, &other.lines()) || (cites(kept, other) && cites(other, kept));
    let titles = likeness(&kept.title, &other.title);
    let reasons =
        likeness(&format!("{} {}", kept.failure, kept.hypothesis), &format!("{} {}", other.failure, other.hypothesis));
    if one_place { (titles + reasons) / 2.0 >= ALIKE_AT_ONE_PLACE } else { titles.min(reasons) >= ALIKE_ANYWHERE }
}

/// The share of their words that two texts have in common, from 0 to 1.
pub fn likeness(one: &str, two: &str) -> f64 {
    const FILLER: [&str; 16] =
        ["the", "a", "an", "is", "it", "of", "to", "in", "and", "so", "that", "this", "when", "on", "for", "with"];
    let set = |text| words(text).filter(|word| !FILLER.contains(&word.as_str())).collect::<HashSet<_>>();
    let (one, two) = (set(one), set(two));
    one.intersection(&two).count() as f64 / one.union(&two).count().max(1) as f64
}
