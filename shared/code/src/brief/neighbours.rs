//! Chooses and parses the few files that the index is drawn from.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use shadow_domain::change::Side;

use super::{Part, focus::Focus};
use crate::{
    Codebase, Family, Language, Mention, Source, Usage,
    link::Target,
    paths,
    search::{Holder, text_size},
};

/// The names that a change uses are many and common, so they are looked for in only this much of the nearest code.
const NEAR_BYTES: usize = 12 << 20;
/// To parse: this, and [`PARSE_PER_CHAR`] for each character of the hunks, up to the most.
const PARSE_BYTES: usize = 350_000;
const PARSE_PER_CHAR: usize = 25;
const MOST_PARSE_BYTES: usize = 1_500_000;

pub(super) struct Neighbours<'a> {
    pub sources: Vec<Arc<Source>>,
    /// Test files, which are not parsed, with the changed names that their text holds.
    pub tests: Vec<(&'a str, Vec<&'a str>)>,
    /// In how many files the text of each name stands.
    pub spread: HashMap<&'a str, usize>,
    /// Files that hold a removed or altered name and were not parsed.
    pub unread: usize,
}

/// The definitions and mentions of the neighbours, by name.
#[derive(Default)]
pub(super) struct Names<'a> {
    definitions: HashMap<&'a str, Vec<Target<'a>>>,
    mentions: HashMap<&'a str, Vec<(&'a Source, &'a Mention)>>,
}

impl<'a> Names<'a> {
    pub fn of(sources: &'a [Arc<Source>]) -> Self {
        let mut names = Self::default();
        for source in sources {
            for definition in source.definitions.iter().filter(|definition| definition.is_named()) {
                names.definitions.entry(&definition.name).or_default().push(Target { source, definition });
            }
            let aliases = source.aliases();
            for mention in &source.mentions {
                let name = source.name(mention);
                let imported = aliases.get(name).filter(|_| !mention.is_member);
                for name in [name].into_iter().chain(imported.copied()) {
                    names.mentions.entry(name).or_default().push((source, mention));
                }
            }
        }
        names
    }

    pub fn definitions(&self, name: &str) -> &[Target<'a>] {
        self.definitions.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn mentions(&self, name: &str) -> &[(&'a Source, &'a Mention)] {
        self.mentions.get(name).map_or(&[], Vec::as_slice)
    }
}

impl Codebase {
    pub(super) fn neighbours<'a>(&'a self, parts: &[Part], focus: &'a Focus, size: usize) -> Neighbours<'a> {
        let own: Vec<Arc<Source>> = parts.iter().filter_map(|part| part.view.new.clone()).collect();
        let families: HashSet<Family> =
            parts.iter().filter_map(|part| Some(Language::of(&part.file.path)?.family)).collect();
        let is_kin = |path: &str| Language::of(path).is_some_and(|language| families.contains(&language.family));
        let near = self.nearest(|path| is_kin(path) && !self.is_test(path));

        let mut names: Vec<&str> = focus.changed.iter().map(|changed| &*changed.called_as().definition.name).collect();
        let changed_names = names.clone();
        names.extend(focus.used.iter().map(|used| used.name()));
        let mut holders = self.holders(&names, |path| near.contains(path));
        holders.extend(self.holders(&changed_names, |path| is_kin(path) && !near.contains(path)));
        holders.retain(|holder| !own.iter().any(|source| source.path == holder.path));

        let mut spread: HashMap<&str, usize> = HashMap::new();
        let mut definers: HashMap<&str, usize> = HashMap::new();
        for hit in holders.iter().filter(|holder| !self.is_test(holder.path)).flat_map(|holder| &holder.hits) {
            *spread.entry(names[hit.name]).or_default() += 1;
            *definers.entry(names[hit.name]).or_default() += usize::from(hit.looks_defined);
        }
        let interest = interest(focus);
        let breaks = |holder: &Holder| holder.hits.iter().any(|hit| interest[names[hit.name]].breaks);
        let worth = |holder: &Holder| {
            let share =
                |counts: &HashMap<&str, usize>, name: &str| 1.0 / counts.get(name).map_or(1, |n| *n.max(&1)) as f32;
            let worth = holder.hits.iter().map(|hit| {
                let (name, interest) = (names[hit.name], &interest[names[hit.name]]);
                let as_definition = if hit.looks_defined { interest.definition * share(&definers, name) } else { 0.0 };
                as_definition + interest.mention * share(&spread, name)
            });
            worth.sum::<f32>() * self.closeness(holder.path) / (holder.size as f32 + 20_000.0).sqrt()
        };
        let wanted = holders.iter().filter(|holder| !self.is_test(holder.path) || breaks(holder));
        let mut wanted: Vec<(f32, &Holder)> =
            wanted.map(|holder| (worth(holder), holder)).filter(|(worth, _)| *worth > 0.0).collect();
        wanted.sort_by(|a, b| b.0.total_cmp(&a.0));
        let wanted: Vec<&Holder> = wanted.into_iter().map(|(_, holder)| holder).collect();
        let mut sources = self.parse_within(&wanted, (PARSE_BYTES + PARSE_PER_CHAR * size).min(MOST_PARSE_BYTES));

        let is_parsed =
            |holder: &&Holder| sources.iter().any(|source| source.path == holder.path && source.language.is_some());
        let unread = holders.iter().filter(|holder| breaks(holder) && !is_parsed(holder)).count();
        let tests = holders.iter().filter(|holder| self.is_test(holder.path));
        let tests =
            tests.map(|holder| (holder.path, holder.hits.iter().map(|hit| names[hit.name]).collect())).collect();
        sources.splice(..0, own);
        Neighbours { sources, tests, spread, unread }
    }

    /// From 1 for a changed file, falling with [`Self::remoteness`].
    pub(super) fn closeness(&self, path: &str) -> f32 {
        let for_tests = if self.is_test(path) || paths::is_peripheral(path) { 0.4 } else { 1.0 };
        for_tests / (1.0 + self.remoteness(path) as f32 / 10.0)
    }

    fn nearest(&self, include: impl Fn(&str) -> bool) -> HashSet<&str> {
        let mut files: Vec<_> = self.files(Side::New).filter(|file| include(&file.path)).collect();
        files.sort_by_cached_key(|file| self.remoteness(&file.path));
        let mut bytes = 0;
        let fitting = files.into_iter().take_while(|file| {
            bytes += text_size(file);
            bytes <= NEAR_BYTES
        });
        fitting.map(|file| file.path.as_str()).collect()
    }
}

/// How much the index wants a file that defines a name, and one that mentions it.
#[derive(Default)]
struct Interest {
    definition: f32,
    mention: f32,
    breaks: bool,
}

fn interest(focus: &Focus) -> HashMap<&str, Interest> {
    let mut interest: HashMap<&str, Interest> = HashMap::new();
    for changed in &focus.changed {
        let name = interest.entry(&changed.called_as().definition.name).or_default();
        name.mention = name.mention.max(changed.weight * if changed.breaks_users() { 12.0 } else { 3.0 });
        name.definition = name.definition.max(changed.weight);
        name.breaks |= changed.breaks_users() && changed.weight >= 1.0;
    }
    for used in &focus.used {
        let name = interest.entry(used.name()).or_default();
        let is_variable =
            !used.mention.is_member && used.mention.usage != Usage::Call && !used.source.may_be_shared(used.name());
        if !is_variable {
            name.definition = name.definition.max(used.weight);
            name.mention = name.mention.max(used.weight * used.weight * 0.5);
        }
    }
    interest
}
