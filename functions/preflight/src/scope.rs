//! Turns a change into tasks: hunts through what is new, and rechecks of open findings whose code changed.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    path::Path,
};

use shadow_domain::{
    Result,
    change::{ChangedFile, Row, Side, Status},
    digest,
    dossier::{Dossier, Escalation, Hunt, Intent, Location, Remark, Scope, Task},
    finding::{Anchor, Finding, Source},
    report::Outcome,
    settings::{Oversize, Settings},
    state::{FindingStatus, Fingerprints, ItemState, Tracked, patch_under},
    store::Store,
    text::clip,
    to_json,
};
use shadow_snapshot::Snapshot;

use crate::{
    material::Material,
    risk,
    shards::{self, Work},
};

/// The brief clips longer lines.
const MAX_ROW_CHARS: usize = 2_000;
/// So many known rows between two new ones are hunted again: a block with holes in it reads as other code.
const MAX_HOLE_ROWS: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    ChecksOnly,
    WhatIsNew,
    Everything,
}

/// Fills in the dossier for a review of `material`, and returns its intent.
pub async fn prepare(
    store: &Store,
    dossier: &mut Dossier,
    material: Material,
    state: &ItemState,
    depth: Depth,
) -> Result<Intent> {
    let mut scope = Scope {
        with_model: depth != Depth::ChecksOnly,
        since: state.reviewed_head().map(String::from),
        whole: depth == Depth::Everything || state.reviewed.is_empty(),
        ..Scope::default()
    };
    let mut work = Vec::new();
    let gone = |path: &str| depth == Depth::WhatIsNew && material.change.file(path).is_none();
    let mut vanished: Vec<_> = state.reviewed.iter().filter(|(path, _)| gone(path)).collect();
    for file in material.change.files.iter().filter(|file| file.excluded.is_none()) {
        let known = state.reviewed.get(&file.path).filter(|_| depth == Depth::WhatIsNew);
        let (fingerprints, mut fresh) = examine(file, &material.snapshot, known);
        if known.is_none()
            && let Some(index) = vanished.iter().position(|(path, lines)| is_renamed(path, lines, file, &fingerprints))
        {
            let (path, known) = vanished.swap_remove(index);
            scope.renamed.insert(file.path.clone(), path.clone());
            fresh = examine(file, &material.snapshot, Some(known)).1;
        }
        scope.fingerprints.insert(file.path.clone(), fingerprints);
        work.extend(fresh);
    }
    let files: Vec<_> =
        material.change.files.iter().map(|file| (&file.path, &file.old_path, file.status, file.excluded)).collect();
    scope.patch = digest::short(&[to_json(&(files, &scope.fingerprints))]);
    let last = state.review.as_ref().filter(|_| depth == Depth::WhatIsNew);
    scope.unchanged = last.is_some_and(|last| last.patch == scope.patch && last.outcome == Outcome::Complete);
    scope.located =
        state.findings.iter().filter_map(|tracked| Some((tracked.id.clone(), locate(tracked, &material)?))).collect();
    if scope.unchanged || !scope.with_model {
        work.clear();
    }

    let settings = &dossier.settings;
    if settings.review.oversize == Oversize::Escalate && shards::exceeds_caps(&work, &settings.operator) {
        dossier.change = material.change;
        return Ok(Intent::Escalate(Escalation::Oversize));
    }
    let (work, left_out) = shards::fit(work, &settings.operator);
    scope.left_out = left_out;
    for pieces in shards::group(work, &settings.operator) {
        let hunts =
            lenses_by_model(settings).into_iter().map(|(model, lenses)| Hunt { pieces: pieces.clone(), lenses, model });
        dossier.tasks.extend(hunts.map(Task::Hunt));
    }
    let due = |tracked: &&Tracked| {
        let changed = tracked.patch != patch_under(&tracked.finding, &scope.fingerprints);
        scope.with_model && tracked.finding.source == Source::Model && (changed || depth == Depth::Everything)
    };
    let rechecks: Vec<_> =
        state.open().filter(due).map(|tracked| (tracked.id.clone(), relocated(tracked, &scope.located))).collect();
    dossier.tasks.extend((!rechecks.is_empty()).then_some(Task::Recheck(rechecks)));
    dossier.tasks.push(Task::Checks);

    let standing = state.findings.iter().filter(|tracked| !matches!(tracked.status, FindingStatus::Fixed { .. }));
    dossier.remarks.extend(standing.map(|tracked| Remark {
        id: tracked.id.clone(),
        author: None,
        path: Some(scope.located.get(&tracked.id).map_or(&tracked.finding.path, |location| &location.path).clone()),
        line: scope.located.get(&tracked.id).map(|location| location.line),
        text: clip(&format!("{}. {}", tracked.finding.title, tracked.finding.failure), 400),
    }));
    material.attach(store, dossier).await?;
    Ok(Intent::Review(scope))
}

/// Whether the patch that was reviewed as `path` is mostly that of `file`. Text that became code has not been reviewed.
fn is_renamed(path: &str, then: &Fingerprints, file: &ChangedFile, now: &Fingerprints) -> bool {
    if Path::new(path).extension() != Path::new(&file.path).extension() {
        return false;
    }
    let then: HashSet<&[u8]> = then.iter().collect();
    2 * now.iter().filter(|line| then.contains(line)).count() > then.len()
}

/// An earlier finding as it stands at this head, and whether the code under it has changed.
pub(crate) fn revisit(tracked: &Tracked, material: &Material) -> (Finding, bool) {
    let is_under =
        |file: &&ChangedFile| file.excluded.is_none() && tracked.finding.paths().any(|path| *path == file.path);
    let files = material.change.files.iter().filter(is_under);
    let fingerprints = files.map(|file| (file.path.clone(), examine(file, &material.snapshot, None).0)).collect();
    let located = locate(tracked, material).map(|location| (tracked.id.clone(), location)).into_iter().collect();
    (relocated(tracked, &located), tracked.patch != patch_under(&tracked.finding, &fingerprints))
}

fn relocated(tracked: &Tracked, located: &BTreeMap<String, Location>) -> Finding {
    let mut finding = tracked.finding.clone();
    if let Some(location) = located.get(&tracked.id) {
        finding.move_to(location);
    }
    finding
}

fn lenses_by_model(settings: &Settings) -> BTreeMap<String, Vec<String>> {
    let mut groups: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for lens in &settings.review.lenses {
        let model = settings.review.lens_models.get(lens).unwrap_or(&settings.models.investigator);
        groups.entry(model.clone()).or_default().push(lens.clone());
    }
    groups
}

/// A file's fingerprints, and its changed rows that are not among the `known` ones.
///
/// A row's fingerprint covers the rows next to it. A rebase that changed one of those would have met a conflict, so a
/// clean one changes no fingerprint, while moving a line, or taking one out of an added block, does.
fn examine(file: &ChangedFile, snapshot: &Snapshot, known: Option<&Fingerprints>) -> (Fingerprints, Option<Work>) {
    let [old, new] = [Side::Old, Side::New].map(|side| snapshot.version_text(file, side));
    let [old, new] = [&old, &new].map(|text| text.lines().collect::<Vec<_>>());
    let rows = file.rows();
    let text = |index: usize| match rows.get(index).map(|row| row.place()) {
        Some((Side::Old, line)) => old.get(line as usize - 1).copied().unwrap_or_default(),
        Some((Side::New, line)) => new.get(line as usize - 1).copied().unwrap_or_default(),
        None => "",
    };
    let changed: Vec<usize> = (0..rows.len()).filter(|index| rows[*index].is_changed()).collect();
    let mut seen: HashMap<u64, u64> = HashMap::new();
    let fingerprint = |index: &usize| {
        let sign = if matches!(rows[*index], Row::Added { .. }) { "+" } else { "-" };
        let digest = digest::number(&[sign, text(index.wrapping_sub(1)), text(*index), text(index + 1)]);
        digest.wrapping_add(*seen.entry(digest).and_modify(|repeats| *repeats += 1).or_default())
    };
    let fingerprints: Fingerprints = changed.iter().map(fingerprint).collect();
    if known == Some(&fingerprints) {
        return (fingerprints, None);
    }

    let known: HashSet<&[u8]> = known.iter().flat_map(|known| known.iter()).collect();
    let unknown = changed.iter().zip(fingerprints.iter()).filter(|(_, fingerprint)| !known.contains(fingerprint));
    let mut fresh: Vec<usize> = Vec::new();
    for (&index, _) in unknown {
        let hole = fresh.last().map_or(index, |last| last + 1)..index;
        if hole.len() <= MAX_HOLE_ROWS && rows[hole.clone()].iter().all(|row| row.is_changed()) {
            fresh.extend(hole);
        }
        fresh.push(index);
    }
    // Only part of the patch was taken back or reordered, and the rest may have leant on it.
    if fresh.is_empty() {
        fresh = changed;
    }
    let joined = |side| {
        fresh
            .iter()
            .filter(|index| rows[**index].place().0 == side)
            .map(|index| text(*index))
            .collect::<Vec<_>>()
            .join("\n")
    };
    let work = Work {
        path: file.path.clone(),
        risk: risk::score(file, &joined(Side::New), &joined(Side::Old)),
        rows: fresh.iter().map(|index| (*index as u32, text(*index).len().min(MAX_ROW_CHARS) + 8)).collect(),
    };
    (fingerprints, Some(work))
}

/// An open finding follows its line even when that is rewritten. A closed one must not, or it would hide a new defect.
fn locate(tracked: &Tracked, material: &Material) -> Option<Location> {
    let Finding { path, line, side, anchor, .. } = &tracked.finding;
    let moved = || material.change.files.iter().find(|file| file.old_path.as_ref() == Some(path));
    let (path, text) = match material.change.file(path).or_else(moved) {
        Some(file) => (&file.path, material.snapshot.version_text(file, *side)),
        None => match material.snapshot.text(*side, path) {
            Some(text) => (path, text),
            None => return locate_elsewhere(&tracked.finding, material),
        },
    };
    let lines: Vec<&str> = text.lines().collect();
    let line =
        anchor.find(&lines, *line).or_else(|| anchor.find_rewritten(&lines, *line).filter(|_| tracked.is_open()))?;
    Some(Location { path: path.clone(), line, anchor: Anchor::at(&lines, line) })
}

/// A file that the pull request added and then renamed leaves no trace of its first name.
fn locate_elsewhere(finding: &Finding, material: &Material) -> Option<Location> {
    let new_names = material.change.files.iter().filter(|file| matches!(file.status, Status::Added | Status::Renamed));
    new_names.filter(|file| file.excluded.is_none()).find_map(|file| {
        let text = material.snapshot.version_text(file, finding.side);
        let lines: Vec<&str> = text.lines().collect();
        let line = finding.anchor.find(&lines, finding.line)?;
        let anchor = Anchor::at(&lines, line);
        (anchor == finding.anchor).then(|| Location { path: file.path.clone(), line, anchor })
    })
}
