//! Searches the head tree, on every core.

use rayon::prelude::*;
use regex::bytes::Regex;

use crate::{File, Snapshot, readable};

pub struct FileHits<'a> {
    pub path: &'a str,
    /// The first few.
    pub hits: Vec<Hit>,
    pub total: usize,
}

pub struct Hit {
    pub line: u32,
    /// Redacted.
    pub text: String,
}

impl Snapshot {
    /// What `visit` makes of the raw bytes of each text file that `include` accepts, in path order.
    pub fn scan<'a, T: Send>(
        &'a self,
        include: impl Fn(&str) -> bool + Sync,
        visit: impl Fn(&'a File, &[u8]) -> Option<T> + Sync,
    ) -> Vec<T> {
        let files = self.index.head.par_iter().filter(|file| include(&file.path));
        files.filter_map(|file| visit(file, &self.raw(file)?)).collect()
    }

    /// The lines that match, keeping up to `per_file` of each file. Build `pattern` with `multi_line` and `crlf` on.
    /// Lines are matched after redaction, so a pattern cannot probe a secret.
    pub fn search(&self, pattern: &Regex, include: impl Fn(&str) -> bool + Sync, per_file: usize) -> Vec<FileHits<'_>> {
        self.scan(include, |file, raw| {
            if !pattern.is_match(raw) {
                return None;
            }
            let text = readable(raw);
            let mut lines = (1..).zip(text.lines()).filter(|(_, text)| pattern.is_match(text.as_bytes()));
            let hits: Vec<Hit> =
                lines.by_ref().take(per_file).map(|(line, text)| Hit { line, text: text.into() }).collect();
            let total = hits.len() + lines.count();
            (total > 0).then_some(FileHits { path: &file.path, hits, total })
        })
    }
}
