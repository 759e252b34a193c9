//! One line for each place outside the hunks that a reviewer is likely to need.

use std::collections::{BTreeMap, HashSet};

use shadow_domain::{
    change::Side,
    text::{clip, count, one_line, printable, show_path},
};

use super::{
    Part,
    focus::{Changed, Fate, Focus, Used},
    neighbours::{Names, Neighbours},
};
use crate::{
    Codebase, Definition, Kind, Mention, Source, Usage,
    link::{CERTAIN, PLAUSIBLE, Target, is_type_name},
    paths,
    symbols::is_word,
};

const MAX_ENTRIES: usize = 40;
const MAX_TESTS: usize = 4;
const MAX_BROKEN: usize = 20;
const MAX_SIBLINGS: usize = 8;
const MIN_SCORE: f32 = 0.1;
/// Of one name's definitions, and of its mentions, that are weighed.
const MAX_CANDIDATES: usize = 300;
/// How many of the best entries have their own callers and callees weighed, and for what part of their score.
const SECOND_HOP: (usize, f32) = (6, 0.4);

/// A definition, or a line outside any, and why it matters.
struct Entry<'a> {
    source: &'a Source,
    definition: Option<&'a Definition>,
    line: u32,
    /// Each with its score.
    reasons: Vec<(f32, String)>,
}

impl Entry<'_> {
    /// The best reason in full, and each further one for half of the one before.
    fn score(&self) -> f32 {
        self.reasons.iter().rev().fold(0.0, |rest, (score, _)| score + rest / 2.0)
    }

    fn render(&self) -> String {
        let place = match self.definition {
            Some(found) if found.lines.start() == found.lines.end() => format!("{} {}", found.line, found.label()),
            Some(found) => format!("{}-{} {}", found.lines.start(), found.lines.end(), found.label()),
            None => self.line.to_string(),
        };
        let reasons: Vec<&str> = self.reasons.iter().take(2).map(|(_, reason)| reason.as_str()).collect();
        format!(
            "{}:{}\n",
            show_path(&self.source.path),
            printable(&one_line(&format!("{place}: {}", reasons.join("; "))))
        )
    }
}

#[derive(Default)]
struct Entries<'a>(BTreeMap<(&'a str, u32), Entry<'a>>);

impl<'a> Entries<'a> {
    fn add(&mut self, source: &'a Source, definition: Option<&'a Definition>, line: u32, score: f32, reason: String) {
        let key = (source.path.as_str(), definition.map_or(line, |definition| definition.line));
        let entry = self.0.entry(key).or_insert(Entry { source, definition, line, reasons: Vec::new() });
        if entry.reasons.iter().all(|(_, known)| *known != reason) {
            entry.reasons.insert(entry.reasons.partition_point(|(better, _)| *better >= score), (score, reason));
        }
    }

    fn best(&self, limit: usize) -> Vec<&Entry<'a>> {
        let mut entries: Vec<&Entry> = self.0.values().collect();
        entries.sort_by(|a, b| b.score().total_cmp(&a.score()));
        entries.truncate(limit);
        entries
    }
}

/// A mention, and how surely it means what is looked for.
type Use<'a> = (f32, &'a Source, &'a Mention);

struct Indexer<'a> {
    codebase: &'a Codebase,
    parts: &'a [Part<'a>],
    neighbours: &'a Neighbours<'a>,
    names: Names<'a>,
}

impl Codebase {
    pub(super) fn index(&self, parts: &[Part], scale: f32, size: usize) -> String {
        let focus = self.focus(parts);
        let neighbours = self.neighbours(parts, &focus, size);
        let indexer = Indexer { codebase: self, parts, neighbours: &neighbours, names: Names::of(&neighbours.sources) };
        let scaled = |limit: usize| (limit as f32 * scale).ceil() as usize;
        let tests = indexer.tests(&focus, scaled(MAX_TESTS));
        let related = indexer.related(&focus);
        let mut related = related.best(scaled(MAX_ENTRIES) - tests.len());
        related.retain(|entry| entry.score() >= MIN_SCORE);
        related.sort_by_key(|entry| (self.remoteness(&entry.source.path), &entry.source.path, entry.line));
        let siblings = indexer.siblings(&focus);
        let sections: [(&str, String); 3] = [
            ("Unchanged users of what the change removed or gave a new signature", indexer.broken(&focus)),
            (
                "Siblings that did not change",
                siblings.best(scaled(MAX_SIBLINGS)).into_iter().map(Entry::render).collect(),
            ),
            (
                "Callers, callees and tests (matched by name; not complete)",
                related.into_iter().map(Entry::render).chain(tests).collect(),
            ),
        ];
        sections
            .iter()
            .filter(|(_, lines)| !lines.is_empty())
            .map(|(title, lines)| format!("\n## {title}\n{lines}"))
            .collect()
    }
}

impl<'a> Indexer<'a> {
    fn related(&self, focus: &'a Focus) -> Entries<'a> {
        let mut entries = Entries::default();
        for changed in focus.changed.iter().filter(|changed| !changed.breaks_users()) {
            self.add_uses(&mut entries, self.uses_of(changed.called_as()), 1.3 * changed.weight);
        }
        for used in &focus.used {
            let meanings = self.meanings(&used.source, &used.mention);
            self.add_definitions(&mut entries, &meanings, used.weight, "");
            self.add_sharers(&mut entries, used, meanings.first().map(|(_, target)| *target));
        }
        // A thin wrapper hides the code that matters, in either direction.
        let best = entries.best(SECOND_HOP.0).into_iter().filter_map(|entry| {
            let definition = entry.definition.filter(|definition| definition.kind == Kind::Function)?;
            Some((Target { source: entry.source, definition }, entry.score().min(CERTAIN) * SECOND_HOP.1))
        });
        for (target, weight) in best.collect::<Vec<_>>() {
            self.add_uses(&mut entries, self.uses_of(target), weight);
            let mut calls = target.source.mentions_on(target.definition.lines.clone()).to_vec();
            let is_known = |name: &str| {
                name == target.definition.name || focus.changed.iter().any(|changed| changed.definition.name == name)
            };
            calls.retain(|mention| mention.usage == Usage::Call && !is_known(target.source.name(mention)));
            let reason = format!("called by {}", target.definition.name);
            for call in calls.iter().take(12) {
                self.add_definitions(
                    &mut entries,
                    &self.meanings(target.source, call),
                    weight / (calls.len() as f32).sqrt(),
                    &reason,
                );
            }
        }
        entries
    }

    /// The definitions that a mention most likely means.
    fn meanings(&self, source: &Source, mention: &Mention) -> Vec<(f32, Target<'a>)> {
        let name = source.name(mention);
        let candidates =
            self.names.definitions(source.aliases().get(name).unwrap_or(&name)).iter().take(MAX_CANDIDATES);
        let weigh = |target: &Target<'a>| {
            let is_called = mention.usage == Usage::Call;
            let fits = match (is_called, target.definition.kind) {
                (false, _) if target.definition.is_constructor() => 0.0,
                (true, Kind::Value) | (false, Kind::Function) => 0.7,
                _ => 1.0,
            };
            (self.codebase.link(source, mention, *target) * fits, *target)
        };
        let mut meanings: Vec<(f32, Target)> = candidates.map(weigh).filter(|(link, _)| *link >= PLAUSIBLE).collect();
        meanings.sort_by(|a, b| b.0.total_cmp(&a.0));
        let best = meanings.first().map_or(0.0, |(link, _)| *link);
        meanings.retain(|(link, _)| *link >= best * 0.6);
        meanings
    }

    fn add_definitions(&self, entries: &mut Entries<'a>, meanings: &[(f32, Target<'a>)], weight: f32, reason: &str) {
        for (link, Target { source, definition }) in meanings.iter().take(4) {
            if self.shows(source, definition.line) {
                continue;
            }
            let (worth, text) = match definition.kind {
                Kind::Function => (1.0, source.signature(definition)),
                Kind::Value => (0.7, one_line(&clip(source.line(definition.line), 300))),
                _ => (0.45, source.signature(definition)),
            };
            let score = weight * link * worth * self.codebase.closeness(&source.path) / (meanings.len() as f32).sqrt();
            let reason = if reason.is_empty() { format!("`{}`", clip(&text, 90)) } else { reason.into() };
            entries.add(source, Some(definition), definition.line, score, reason);
        }
    }

    /// Other code that sets or reads the state that the change touches, or calls what it calls.
    fn add_sharers(&self, entries: &mut Entries<'a>, used: &Used, meaning: Option<Target<'a>>) {
        let is_call = used.mention.usage == Usage::Call;
        let uses = match meaning {
            Some(target) if matches!(target.definition.kind, Kind::Value | Kind::Function) => self.uses_of(target),
            // A field that nothing declares, as is usual in dynamic languages.
            None if used.mention.is_member && !is_call && !is_from_a_module(used) => {
                let members = self.names.mentions(used.name()).iter().filter(|(_, mention)| mention.is_member);
                let link = |source: &Source| if source.path == used.source.path { 0.9 } else { 0.6 };
                members.take(MAX_CANDIDATES).map(|(source, mention)| (link(source), *source, *mention)).collect()
            }
            _ => return,
        };
        let spread = self.neighbours.spread.get(used.name()).map_or(1.0, |files| (4.0 / *files as f32).sqrt().min(1.0));
        self.add_uses(entries, uses, used.weight * spread * if is_call { 0.5 } else { 0.9 });
    }

    fn uses_of(&self, target: Target) -> Vec<Use<'a>> {
        let mentions = self.names.mentions(&target.definition.name).iter().take(MAX_CANDIDATES);
        let uses = mentions.map(|(source, mention)| (self.codebase.link(source, mention, target), *source, *mention));
        uses.filter(|(link, ..)| *link >= PLAUSIBLE).collect()
    }

    /// The more places use a name, the less each one says.
    fn add_uses(&self, entries: &mut Entries<'a>, mut uses: Vec<Use<'a>>, weight: f32) {
        uses.retain(|(_, source, mention)| mention.usage != Usage::Import && !self.shows(source, mention.line));
        for (link, source, mention) in &mut uses {
            let in_test = if source.is_test_at(mention.line) { 0.3 } else { 1.0 };
            *link *=
                self.codebase.closeness(&source.path) * in_test * if mention.usage == Usage::Read { 0.7 } else { 1.0 };
        }
        uses.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut places = HashSet::new();
        uses.retain(|(_, source, mention)| {
            places.insert((&source.path, source.place(mention.line).map(|place| place.line)))
        });
        for (rank, (link, source, mention)) in uses.iter().enumerate() {
            let score = weight * link / ((uses.len() + rank + 1) as f32 / 2.0).sqrt();
            entries.add(source, source.place(mention.line), mention.line, score, reason(source, mention));
        }
    }

    fn broken(&self, focus: &'a Focus) -> String {
        let mut entries = Entries::default();
        for changed in focus.changed.iter().filter(|changed| changed.breaks_users()) {
            let fate = if changed.fate == Fate::Removed { "removed" } else { "new signature" };
            let target = changed.called_as();
            let mut uses = self.uses_of(target);
            uses.retain(|(link, source, mention)| {
                let is_updated =
                    self.codebase.change().file(&source.path).is_some_and(|file| file.touches(Side::New, mention.line));
                let likeliest = || self.meanings(source, mention).first().map_or(0.0, |(link, _)| *link);
                match changed.fate {
                    _ if changed.definition.is_constructor() => {
                        !is_updated
                            && mention.usage != Usage::Import
                            && (mention.usage == Usage::Call || source.line(mention.line).contains(".new"))
                    }
                    Fate::Removed => likeliest() < *link,
                    _ => !is_updated && mention.usage != Usage::Import && (*link >= CERTAIN || likeliest() < CERTAIN),
                }
            });
            for (rank, (link, source, mention)) in uses.into_iter().enumerate() {
                let worth = if mention.usage == Usage::Call { 1.0 } else { 0.4 };
                let score =
                    link * worth * changed.weight * self.codebase.closeness(&source.path) / (1.0 + rank as f32).sqrt();
                let reason = format!("{} ({fate})", reason(source, mention));
                entries.add(source, source.place(mention.line), mention.line, score, reason);
            }
        }
        let mut lines: String = entries.best(MAX_BROKEN).into_iter().map(Entry::render).collect();
        if entries.0.len() > MAX_BROKEN || self.neighbours.unread > 0 {
            let (places, files) = (entries.0.len().saturating_sub(MAX_BROKEN), self.neighbours.unread);
            lines += &format!(
                "Not listed: {}, and {} not parsed. Use find_callers.\n",
                count(places, "place"),
                count(files, "file")
            );
        }
        lines
    }

    fn siblings(&self, focus: &'a Focus) -> Entries<'a> {
        let mut entries = Entries::default();
        let is_comparable = |changed: &&Changed| {
            changed.definition.kind == Kind::Function
                && changed.fate != Fate::Added
                && !changed.definition.is_constructor()
                && changed.weight >= 1.0
        };
        for changed in focus.changed.iter().filter(is_comparable) {
            let own = changed.target();
            let namesakes = self.names.definitions(&own.definition.name);
            for other @ Target { source, definition } in namesakes.iter().copied().take(MAX_CANDIDATES) {
                let file = self.codebase.change().file(&source.path);
                let is_touched = file.is_some_and(|file| {
                    file.edits.iter().any(|edit| {
                        edit.new.start <= *definition.lines.end() && *definition.lines.start() < edit.new.end
                    })
                });
                let evidence = [
                    (are_kin(own, other), 1.0),
                    (source.signature(definition) == own.source.signature(own.definition), 0.5),
                    (paths::distance(&source.path, &own.source.path) == 0, 0.5),
                ];
                let score: f32 = evidence.iter().filter(|(holds, _)| *holds).map(|(_, score)| score).sum();
                if score > 0.0
                    && definition.kind == Kind::Function
                    && !is_touched
                    && !self.codebase.is_test(&source.path)
                {
                    let reason = format!("like {}", own.definition.label());
                    entries.add(
                        source,
                        Some(definition),
                        definition.line,
                        score / (namesakes.len() as f32).sqrt(),
                        reason,
                    );
                }
            }
        }
        entries
    }

    fn tests(&self, focus: &Focus, limit: usize) -> Vec<String> {
        let subjects: Vec<&str> =
            self.parts.iter().map(|part| &*part.file.path).filter(|path| !self.codebase.is_test(path)).collect();
        let is_subject = |name: &&str| {
            focus.changed.iter().any(|changed| changed.weight >= 1.0 && changed.called_as().definition.name == *name)
        };
        let mut tests: Vec<(bool, Vec<&str>, &str)> = Vec::new();
        for (path, names) in &self.neighbours.tests {
            let is_namesake = subjects.iter().any(|subject| paths::is_named_after(path, subject));
            tests.push((is_namesake, names.iter().copied().filter(is_subject).collect(), path));
        }
        tests.retain(|(_, names, _)| !names.is_empty());
        tests.sort_by_cached_key(|(is_namesake, names, path)| {
            (!is_namesake, std::cmp::Reverse(names.len()), self.codebase.remoteness(path))
        });
        let line = |(_, names, path): &(bool, Vec<&str>, &str)| {
            format!("{}: a test that names {}\n", show_path(path), printable(&one_line(&clip(&names.join(", "), 80))))
        };
        tests.iter().take(limit).map(line).collect()
    }

    fn shows(&self, source: &Source, line: u32) -> bool {
        self.parts.iter().any(|part| part.file.path == source.path && part.view.shows(line))
    }
}

fn is_from_a_module(used: &Used) -> bool {
    let qualifier = used.source.qualifier(&used.mention);
    qualifier.is_some() && used.source.imports.iter().any(|import| import.local.as_deref() == qualifier)
}

fn reason(source: &Source, mention: &Mention) -> String {
    format!("{} {} at {}", mention.usage.verb(), clip(source.name(mention), 60), mention.line)
}

/// Whether one's type names the other's in its header, or both name the same third one.
fn are_kin(a: Target, b: Target) -> bool {
    let header = |target: Target| {
        target.definition.parent.map(|parent| target.source.signature(&target.source.definitions[parent]))
    };
    let (Some(a), Some(b)) = (header(a), header(b)) else { return false };
    a.split(|c| !is_word(c))
        .any(|word| word.len() > 2 && is_type_name(word) && b.split(|c| !is_word(c)).any(|other| other == word))
}
