//! The code around a change, read once for all the checks that look across files.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::{Arc, Mutex, OnceLock},
};

use aho_corasick::AhoCorasick;
use rayon::prelude::*;
use shadow_code::{Codebase, Family, Language, Source};
use shadow_domain::change::{Exclusion, Side};
use tree_sitter::Node;

use crate::{alarm::Subject, modules, nodes, paths, ruby};

/// The users of one name are looked for in this many files, the nearest first.
const MAX_FILES: usize = 150;
const MAX_CACHED_FILES: usize = 2000;

pub struct Program<'a> {
    pub codebase: &'a Codebase,
    pub modules: Cache<modules::Module>,
    pub ruby: Cache<ruby::Facts>,
    pub ungated: OnceLock<Vec<shadow_gate_scan::Tool>>,
    pub known_secrets: OnceLock<HashSet<String>>,
    index: OnceLock<HashMap<String, Vec<Arc<str>>>>,
}

/// The files that may use a name.
pub struct Candidates<'a> {
    pub paths: Vec<&'a str>,
    /// False if some were left out for their number.
    pub complete: bool,
}

impl<'a> Program<'a> {
    pub fn new(codebase: &'a Codebase) -> Self {
        Self {
            codebase,
            modules: Cache::new(modules::read),
            ruby: Cache::new(ruby::read),
            ungated: OnceLock::new(),
            known_secrets: OnceLock::new(),
            index: OnceLock::new(),
        }
    }

    /// The files in the subject's language that hold one of `words`. Those that name its module come first.
    pub fn candidates(&self, subject: &Subject, words: &[impl AsRef<str>]) -> Candidates<'_> {
        let path = subject.file.path.as_str();
        let holding = words.iter().flat_map(|word| self.holding(word.as_ref()));
        let mut found: Vec<&str> = holding
            .map(|one| &**one)
            .filter(|one| family(one) == family(path))
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect();
        let module = paths::module_name(subject.file.base_path());
        found.sort_by_cached_key(|one| {
            (*one != path, !self.holds(one, module), shadow_code::paths::distance(path, one))
        });
        let complete = found.len() <= MAX_FILES;
        found.truncate(MAX_FILES);
        found.par_iter().for_each(|one| match family(one) {
            Some(Family::Ruby) => drop(self.ruby.get(self.codebase, Side::New, one)),
            _ => drop(self.modules.get(self.codebase, Side::New, one)),
        });
        Candidates { paths: found, complete }
    }

    pub fn holds(&self, path: &str, word: &str) -> bool {
        self.holding(word).binary_search_by(|one| (**one).cmp(path)).is_ok()
    }

    /// Sorted. Only the words that `wanted_words` gives are known.
    pub fn holding(&self, word: &str) -> &[Arc<str>] {
        self.index.get_or_init(|| self.search()).get(word).map_or(&[], Vec::as_slice)
    }

    /// One pass over the tree serves the whole change.
    fn search(&self) -> HashMap<String, Vec<Arc<str>>> {
        let (mut words, mut families) = (BTreeSet::new(), HashSet::new());
        for file in self.codebase.change().files.iter().filter(|file| crate::is_reviewed(file.excluded)) {
            let wanted = match family(file.base_path()) {
                Some(Family::Ruby) => ruby::wanted_words(self, file),
                Some(Family::Python | Family::JavaScript) => modules::wanted_words(self, file),
                _ => continue,
            };
            families.insert(family(file.base_path()));
            words.extend(wanted.into_iter().chain([paths::module_name(file.base_path()).into()]));
        }
        let words: Vec<String> = words.into_iter().filter(|word| !word.is_empty()).collect();
        let Ok(searcher) = AhoCorasick::new(&words) else { return HashMap::new() };
        let include = |path: &str| families.contains(&family(path));
        let found = self.codebase.snapshot().scan(include, |file, raw| {
            let whole = searcher.find_overlapping_iter(raw).filter(|hit| nodes::stands_alone(raw, hit.range()));
            Some((Arc::<str>::from(file.path.as_str()), whole.map(|hit| hit.pattern()).collect::<HashSet<_>>()))
        });
        let mut index: HashMap<String, Vec<Arc<str>>> = HashMap::new();
        for (path, patterns) in found {
            patterns
                .into_iter()
                .for_each(|pattern| index.entry(words[pattern].clone()).or_default().push(path.clone()));
        }
        index
    }
}

impl Subject<'_> {
    /// Whether a broken use in this file is worth an alarm.
    pub fn heeds(&self, path: &str) -> bool {
        let excluded = self.codebase.change().file(path).and_then(|file| file.excluded);
        !self.silent.matches(path)
            && !matches!(excluded, Some(Exclusion::Ignored | Exclusion::Dependency))
            && (path == self.file.path
                || !paths::is_fixture(path) && !paths::is_template(path) && !paths::is_vendored(path))
    }
}

pub fn family(path: &str) -> Option<Family> {
    Language::of(path).map(|language| language.family)
}

/// What a reader made of each version of each file.
pub struct Cache<T> {
    read: fn(Node, &Source) -> T,
    by_path_and_blob: Mutex<HashMap<[String; 2], Option<Arc<T>>>>,
}

impl<T> Cache<T> {
    fn new(read: fn(Node, &Source) -> T) -> Self {
        Self { read, by_path_and_blob: Mutex::default() }
    }

    pub fn get(&self, codebase: &Codebase, side: Side, path: &str) -> Option<Arc<T>> {
        let lock = || self.by_path_and_blob.lock().expect("nothing panics under this lock");
        let key = [path.to_string(), codebase.file(side, path)?.blob.clone()];
        if let Some(known) = lock().get(&key) {
            return known.clone();
        }
        let parsed = codebase.source_and_tree(side, path);
        let value = parsed.map(|(source, tree)| Arc::new((self.read)(tree.root_node(), &source)));
        let mut cache = lock();
        if cache.len() >= MAX_CACHED_FILES {
            cache.clear();
        }
        cache.insert(key, value.clone());
        value
    }
}
