//! What a check is given, and what it gives back.

use std::{cell::OnceCell, collections::HashMap, ops::RangeInclusive};

use shadow_code::Codebase;
use shadow_domain::{
    change::{ChangedFile, Side},
    finding::{Evidence, Finding, Place, SECURITY_LENS, Source},
    redact::redact,
    settings::PathPatterns,
    text::{clip, show_path},
};
use shadow_snapshot::{File, Snapshot};

use crate::{Check, program::Program};

const MAX_EVIDENCE: usize = 6;
const MAX_LISTED: usize = 3;
const MAX_ALSO: usize = 20;
const MAX_QUOTE_CHARS: usize = 200;
const MAX_TITLE_CHARS: usize = 120;
const MAX_FAILURE_CHARS: usize = 600;

/// One changed file, before one check.
pub struct Subject<'a> {
    pub codebase: &'a Codebase,
    pub program: &'a Program<'a>,
    pub file: &'a ChangedFile,
    /// Paths in which this check sees nothing.
    pub silent: &'a PathPatterns,
    /// Both versions, read once for all checks.
    pub texts: &'a [OnceCell<String>; 2],
}

impl<'a> Subject<'a> {
    /// With its secrets; empty where there is no such version.
    pub fn raw(&self, side: Side) -> &'a str {
        let snapshot = self.codebase.snapshot();
        self.texts[side as usize].get_or_init(|| raw_text(snapshot, snapshot.version(self.file, side)))
    }

    pub fn added_lines(&self) -> impl Iterator<Item = (u32, &'a str)> + use<'a> {
        let file = self.file;
        (1..).zip(self.raw(Side::New).lines()).filter(|(line, _)| file.touches(Side::New, *line))
    }

    pub fn place(&self, side: Side, line: u32) -> Place {
        Place { path: self.file.path.clone(), line, side }
    }

    /// The first of `lines` that the change touched; else the nearest edit that starts before their end.
    pub fn touched_near(&self, side: Side, lines: RangeInclusive<u32>) -> Place {
        if let Some(line) = lines.clone().find(|line| self.file.touches(side, *line)) {
            return self.place(side, line);
        }
        let edits = &self.file.edits;
        match edits.get(edits.partition_point(|edit| edit.on(side).start <= *lines.end()).saturating_sub(1)) {
            Some(edit) if edit.new.is_empty() => self.place(Side::Old, edit.old.start),
            Some(edit) => self.place(Side::New, edit.new.end - 1),
            None => self.place(side, *lines.start()),
        }
    }

    /// One alarm for all of `lines` in the new version, if there are any.
    pub fn alarm_on(&self, lines: &[u32], title: impl Into<String>, failure: impl Into<String>) -> Option<Outcome> {
        let mut places = lines.iter().map(|line| self.place(Side::New, *line));
        let alarm = Alarm::new(places.next()?, title, failure);
        Some(Outcome::Alarm(Alarm { also: places.collect(), ..alarm }))
    }
}

pub fn raw_text(snapshot: &Snapshot, file: Option<&File>) -> String {
    String::from_utf8_lossy(&file.and_then(|file| snapshot.raw(file)).unwrap_or_default()).into_owned()
}

/// The line, counted from 1, of each byte offset.
pub fn line_finder(text: &str) -> impl Fn(usize) -> u32 + use<> {
    let ends: Vec<usize> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
    move |offset| ends.partition_point(|end| *end < offset) as u32 + 1
}

/// The first few, for a sentence.
pub fn list_places(places: &[Place]) -> String {
    let named = places.iter().take(MAX_LISTED).map(|place| format!("`{}:{}`", show_path(&place.path), place.line));
    let more = places.len().checked_sub(MAX_LISTED).filter(|more| *more > 0).map(|more| format!(" and {more} more"));
    named.collect::<Vec<_>>().join(", ") + &more.unwrap_or_default()
}

pub enum Outcome {
    Alarm(Alarm),
    Lead(String),
}

pub struct Alarm {
    pub place: Place,
    pub title: String,
    pub failure: String,
    /// Lines to quote after the one at `place`.
    pub proof: Vec<Place>,
    pub also: Vec<Place>,
}

impl Alarm {
    pub fn new(place: Place, title: impl Into<String>, failure: impl Into<String>) -> Self {
        Self { place, title: title.into(), failure: failure.into(), proof: Vec::new(), also: Vec::new() }
    }

    /// All text leaves the checks here, and is redacted here.
    pub(crate) fn finding(mut self, check: &Check, codebase: &Codebase) -> Finding {
        self.proof.retain(|place| *place != self.place);
        let mut texts = HashMap::new();
        let quote = |place: &Place| {
            let text = texts
                .entry((place.path.clone(), place.side))
                .or_insert_with(|| codebase.snapshot().text_in(codebase.change(), &place.path, place.side));
            let line = text.lines().nth((place.line as usize).checked_sub(1)?)?.trim();
            let quote = line.chars().take(MAX_QUOTE_CHARS).collect();
            (!line.is_empty()).then(|| Evidence { path: place.path.clone(), line: place.line, quote, side: place.side })
        };
        let evidence = [&self.place].into_iter().chain(&self.proof).filter_map(quote).take(MAX_EVIDENCE).collect();
        self.also.dedup();
        self.also.retain(|place| *place != self.place);
        self.also.truncate(MAX_ALSO);
        Finding {
            path: self.place.path,
            line: self.place.line,
            side: self.place.side,
            severity: check.severity,
            title: clip(&redact(&self.title), MAX_TITLE_CHARS),
            source: Source::Check,
            check: Some(check.name.into()),
            lens: check.cwe.map(|_| SECURITY_LENS.into()),
            cwe: check.cwe.map(String::from),
            failure: clip(&redact(&self.failure), MAX_FAILURE_CHARS),
            confidence: 10,
            evidence,
            also: self.also,
            ..Finding::default()
        }
    }
}

/// Each occurrence in `old` accounts for one in `found` with the same key, the untouched ones first.
pub fn keep_new<T>(found: &mut Vec<T>, old: Vec<T>, key: impl Fn(&T) -> &str, is_touched: impl Fn(&T) -> bool) {
    let mut before: HashMap<&str, usize> = HashMap::new();
    for one in &old {
        *before.entry(key(one)).or_default() += 1;
    }
    found.sort_by_key(is_touched);
    found.retain(|one| before.get_mut(key(one)).filter(|left| **left > 0).map(|left| *left -= 1).is_none());
}
