//! What the pieces are about: the definitions that they change and the names that they use.

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
};

use shadow_domain::change::{Side, Status};

use super::{Part, view::View};
use crate::{Codebase, Definition, Kind, Mention, Source, Usage, link::Target};

const MAX_CHANGED: usize = 120;
const MAX_USED: usize = 200;
/// A name on a line beside the change counts for this much of one on a changed line, and less farther away.
const BESIDE: f32 = 0.5;
const IN_A_TEST: f32 = 0.25;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fate {
    Removed,
    NewSignature,
    Edited,
    Added,
}

pub(super) struct Changed {
    pub source: Arc<Source>,
    pub definition: Definition,
    pub fate: Fate,
    pub weight: f32,
}

impl Changed {
    pub fn target(&self) -> Target<'_> {
        Target { source: &self.source, definition: &self.definition }
    }

    pub fn breaks_users(&self) -> bool {
        self.fate <= Fate::NewSignature
    }

    /// What callers write: for a constructor, the name of its type.
    pub fn called_as(&self) -> Target<'_> {
        let owner = self.definition.parent.map(|parent| &self.source.definitions[parent]);
        let owner = owner.filter(|owner| owner.kind == Kind::Type && self.definition.is_constructor());
        Target { source: &self.source, definition: owner.unwrap_or(&self.definition) }
    }
}

/// A name in or beside the changed lines, at the place where it weighs most.
pub(super) struct Used {
    pub source: Arc<Source>,
    pub mention: Mention,
    pub weight: f32,
}

impl Used {
    pub fn name(&self) -> &str {
        self.source.name(&self.mention)
    }
}

pub(super) struct Focus {
    pub changed: Vec<Changed>,
    pub used: Vec<Used>,
}

impl Codebase {
    pub(super) fn focus(&self, parts: &[Part]) -> Focus {
        let (mut changed, mut used) = (Vec::new(), BTreeMap::new());
        for part in parts {
            let weight = if self.is_test(&part.file.path) { IN_A_TEST } else { 1.0 };
            changed.extend(self.changed_definitions(part, weight));
            add_used(&part.view, weight, &mut used);
        }
        changed.sort_by(|a: &Changed, b| b.weight.total_cmp(&a.weight).then(a.fate.cmp(&b.fate)));
        changed.truncate(MAX_CHANGED);
        let mut used: Vec<Used> = used.into_values().collect();
        used.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        used.truncate(MAX_USED);
        Focus { changed, used }
    }

    fn changed_definitions(&self, Part { file, view }: &Part, weight: f32) -> Vec<Changed> {
        let mut seen = HashSet::new();
        let mut touched: Vec<(Side, &Definition, bool)> = Vec::new();
        for row in view.marked_runs().into_iter().flatten() {
            let line = view.rows[row].place().1;
            let function = view.around(row).find(|(_, around)| around.kind == Kind::Function);
            let Some((side, definition)) = function.or_else(|| view.around(row).find(|(_, around)| around.is_named()))
            else {
                continue;
            };
            let in_header = view.source(side).is_some_and(|source| line <= source.last_header_line(definition));
            let counts = in_header || !matches!(definition.kind, Kind::Type | Kind::Namespace);
            if counts && seen.insert((side, definition.bytes.start, in_header)) && touched.len() < 4 * MAX_CHANGED {
                touched.push((side, definition, in_header));
            }
        }
        let mut changed: Vec<Changed> = Vec::new();
        for (side, definition, in_header) in touched {
            let Some(source) = view.source(side) else { continue };
            // An added line inside a body needs no look at the old version.
            let other = match side {
                Side::Old => view.new.clone(),
                Side::New if in_header && file.status != Status::Added => self.version(file, Side::Old),
                Side::New => None,
            };
            let twins =
                other.iter().flat_map(|other| other.definitions_of(&definition.name).map(move |twin| (other, twin)));
            let twins: Vec<_> = twins.filter(|(_, twin)| twin.owner == definition.owner).collect();
            let same = twins.iter().find(|(other, twin)| other.signature(twin) == source.signature(definition));
            let fate = match (twins.first(), side) {
                // With no symbols for the new version, nothing can be said to be gone from it.
                (None, Side::Old) if other.as_ref().is_some_and(|new| new.language.is_none()) => continue,
                (None, Side::Old) => Fate::Removed,
                (None, Side::New) if in_header || file.status == Status::Added => Fate::Added,
                (Some(_), _) if same.is_none() && in_header => Fate::NewSignature,
                _ => Fate::Edited,
            };
            let (source, definition) =
                same.or(twins.first()).filter(|_| side == Side::Old).copied().unwrap_or((source, definition));
            match changed.iter_mut().find(|known| Arc::ptr_eq(&known.source, source) && known.definition == *definition)
            {
                Some(known) => known.fate = known.fate.min(fate),
                None => changed.push(Changed { source: source.clone(), definition: definition.clone(), fate, weight }),
            }
        }
        changed
    }
}

fn add_used(view: &View, weight: f32, used: &mut BTreeMap<(String, bool), Used>) {
    let runs = view.marked_runs();
    for row in (0..view.rows.len()).filter(|row| view.shown[*row] && view.is_visible(*row)) {
        let (side, line) = view.rows[row].place();
        let Some(source) = view.source(side) else { continue };
        let next = runs.partition_point(|run| run.end <= row);
        let gaps =
            runs[next.saturating_sub(1)..].iter().take(2).map(|run| run.start.abs_diff(row).min(run.end.abs_diff(row)));
        let beside = BESIDE / (1.0 + gaps.min().unwrap_or_default() as f32 / 20.0);
        let weight = weight * if view.marked[row] { 1.0 } else { beside };
        for mention in source.mentions_on(line..=line) {
            let name = source.name(mention);
            let is_write = mention.usage == Usage::Write;
            let weight = weight
                * if mention.usage == Usage::Import {
                    BESIDE
                } else if is_write {
                    1.1
                } else {
                    1.0
                };
            let key = (name.to_string(), mention.is_member);
            if name.len() > 2 && used.get(&key).is_none_or(|known| known.weight < weight) {
                used.insert(key, Used { source: source.clone(), mention: mention.clone(), weight });
            }
        }
    }
}
