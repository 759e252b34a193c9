//! Finds the files that hold some names, so that only those are parsed.

use std::sync::Arc;

use aho_corasick::{AhoCorasick, MatchKind};
use rayon::prelude::*;
use shadow_domain::change::Side;
use shadow_snapshot::{Content, File};

use crate::{Codebase, Source};

/// A file in whose text some of the names stand as whole words.
pub(crate) struct Holder<'a> {
    pub path: &'a str,
    pub size: usize,
    pub hits: Vec<Hit>,
}

pub(crate) struct Hit {
    /// An index into the names.
    pub name: usize,
    /// Judged by the text before it. It only decides which files are parsed first.
    pub looks_defined: bool,
}

impl Codebase {
    /// In path order.
    pub(crate) fn holders(&self, names: &[&str], include: impl Fn(&str) -> bool + Sync) -> Vec<Holder<'_>> {
        let searcher = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(names);
        let Some(searcher) = searcher.ok().filter(|_| !names.is_empty()) else { return Vec::new() };
        let is_word = |byte: Option<&u8>| byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
        self.snapshot().scan(
            |path| include(path) && !self.is_excluded(path),
            |file, raw| {
                let mut defined: Vec<Option<bool>> = vec![None; names.len()];
                for found in searcher.find_iter(raw) {
                    let (before, seen) = (&raw[..found.start()], &mut defined[found.pattern()]);
                    if *seen != Some(true) && !is_word(before.last()) && !is_word(raw.get(found.end())) {
                        *seen = Some(looks_defined(before, &raw[found.end()..]));
                    }
                }
                let hit = |(name, seen): (usize, Option<bool>)| Some(Hit { name, looks_defined: seen? });
                let hits: Vec<Hit> = defined.into_iter().enumerate().filter_map(hit).collect();
                (!hits.is_empty()).then_some(Holder { path: &file.path, size: raw.len(), hits })
            },
        )
    }

    /// Parses the files in order, passing over those that `budget` bytes leave no room for.
    pub(crate) fn parse_within(&self, holders: &[&Holder], mut budget: usize) -> Vec<Arc<Source>> {
        let fits = |holder: &&&Holder| budget.checked_sub(holder.size + FILE_COST).map(|left| budget = left).is_some();
        let chosen: Vec<&&Holder> = holders.iter().filter(fits).collect();
        chosen.par_iter().filter_map(|holder| self.source(Side::New, holder.path)).collect()
    }
}

/// Starting on a file takes about as long as parsing this many bytes.
const FILE_COST: usize = 1000;

pub(crate) fn text_size(file: &File) -> usize {
    if let Content::Text { size, .. } = file.content { size } else { 0 }
}

fn looks_defined(before: &[u8], after: &[u8]) -> bool {
    const USES: [&str; 15] = [
        "return", "await", "new", "import", "from", "use", "if", "else", "throw", "raise", "for", "assert", "case",
        "while", "let",
    ];
    let near = &before[before.len().saturating_sub(160)..];
    let start = near.rsplit(|byte| *byte == b'\n').next().unwrap_or_default();
    let rest = after[..after.len().min(200)].split(|byte| *byte == b'\n').next().unwrap_or_default();
    let (start, rest) = (String::from_utf8_lossy(start), String::from_utf8_lossy(rest));
    let (start, rest) = (start.trim(), rest.trim());
    if start.is_empty() {
        return rest.ends_with('{') || !rest.starts_with(['(', '.']);
    }
    if start.ends_with('.') {
        return start == "def self." || rest.starts_with("= ");
    }
    let start = start.strip_prefix("pub(").or(start.strip_prefix("func (")).unwrap_or(start);
    let is_comment = start.starts_with(['/', '*']) || start.starts_with("# ");
    let first = start.split(' ').next().unwrap_or_default();
    !is_comment && !USES.contains(&first) && !start.contains(['=', '(', '"', '\'', '{']) && !start.ends_with([':', ','])
        || (start.ends_with("::")
            && rest.starts_with('(')
            && !rest.ends_with([';', ','])
            && !start.contains(['=', '(']))
}
