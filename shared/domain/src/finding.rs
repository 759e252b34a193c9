//! A defect, from the Investigator's claim to what is posted.

use std::{cmp::Reverse, fmt, ops::RangeInclusive, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{change::Side, digest, dossier::Location, text::squeeze, verdict::Verdict};

pub const SECURITY_LENS: &str = "security";
/// How many lines away a rewritten line is looked for.
const REWRITE_REACH: u32 = 100;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    #[default]
    Low,
    Medium,
    High,
    Critical,
}

impl Severity {
    pub const ALL: [Self; 4] = [Self::Critical, Self::High, Self::Medium, Self::Low];

    pub fn name(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
            Self::Critical => "critical",
        }
    }
}

impl FromStr for Severity {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let named = Self::ALL.into_iter().find(|severity| severity.name().eq_ignore_ascii_case(text.trim()));
        named.ok_or_else(|| "a severity is critical, high, medium or low".into())
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    #[default]
    Model,
    Check,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub path: String,
    pub line: u32,
    pub quote: String,
    #[serde(default)]
    pub side: Side,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub path: String,
    pub line: u32,
    pub side: Side,
}

/// All of its text is redacted.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Finding {
    pub path: String,
    pub line: u32,
    /// Set only for a range of several lines.
    pub end_line: Option<u32>,
    pub side: Side,
    pub severity: Severity,
    pub title: String,
    pub source: Source,
    /// The name of the built-in check that raised it.
    pub check: Option<String>,
    pub lens: Option<String>,
    /// As in `CWE-89`.
    pub cwe: Option<String>,
    /// What goes wrong, in a sentence or two.
    pub failure: String,
    pub hypothesis: String,
    /// The Investigator's, from 1 to 10. The Critic never sees it.
    pub confidence: u8,
    pub evidence: Vec<Evidence>,
    /// Replaces the finding's lines, exact to the byte.
    pub suggestion: Option<String>,
    /// Absent for a built-in check, and when verification is off.
    pub verdict: Option<Verdict>,
    /// Other places with the same defect.
    pub also: Vec<Place>,
    /// Set by the critic stage.
    pub anchor: Anchor,
}

impl Finding {
    pub fn lines(&self) -> RangeInclusive<u32> {
        self.line..=self.end_line.unwrap_or(self.line)
    }

    /// The Investigator's, then the Critic's.
    pub fn quotes(&self) -> impl Iterator<Item = &Evidence> {
        self.evidence.iter().chain(self.verdict.iter().flat_map(|verdict| &verdict.evidence))
    }

    /// The files that it rests on, with repeats.
    pub fn paths(&self) -> impl Iterator<Item = &String> {
        let cited = self.quotes().map(|quote| &quote.path);
        [&self.path].into_iter().chain(cited).chain(self.also.iter().map(|place| &place.path))
    }

    pub fn place(&self) -> Place {
        Place { path: self.path.clone(), line: self.line, side: self.side }
    }

    pub fn move_to(&mut self, location: &Location) {
        self.end_line = self.end_line.map(|end| location.line + (end - self.line));
        // A suggestion is for the text that it was written against.
        self.suggestion = self.suggestion.take().filter(|_| self.anchor.text == location.anchor.text);
        (self.path, self.line, self.anchor) = (location.path.clone(), location.line, location.anchor.clone());
    }

    pub fn overlaps(&self, path: &str, side: Side, lines: &RangeInclusive<u32>) -> bool {
        self.path == path && self.side == side && self.line <= *lines.end() && lines.start() <= self.lines().end()
    }

    /// Comes from the code that the finding is about, never from its line number or its wording.
    pub fn identity(&self) -> String {
        digest::short(&[&self.path, &self.anchor.text, self.check.as_deref().unwrap_or_default()])[..8].into()
    }

    pub fn is_degenerate(&self) -> bool {
        [&self.title, &self.failure, &self.hypothesis].into_iter().any(|text| crate::text::is_degenerate(text))
    }

    pub fn dropped(&self, reason: impl Into<String>) -> Dropped {
        Dropped { path: self.path.clone(), line: self.line, title: self.title.clone(), reason: reason.into() }
    }

    /// Sorts the worst first, and the rest in reading order.
    pub fn rank(&self) -> impl Ord + use<> {
        (Reverse(self.severity), self.path.clone(), self.line)
    }
}

/// Digests of a finding's first line and its neighbours, by which it is found again after lines shift.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Anchor {
    pub before: String,
    pub text: String,
    pub after: String,
}

impl Anchor {
    pub fn at(lines: &[&str], line: u32) -> Self {
        let digest = |line: u32| line_digest(lines.get((line as usize).wrapping_sub(1)).unwrap_or(&""));
        Self { before: digest(line.saturating_sub(1)), text: digest(line), after: digest(line + 1) }
    }

    /// The line that holds the anchored code now: the one with the same neighbours, else the nearest to `was`.
    pub fn find(&self, lines: &[&str], was: u32) -> Option<u32> {
        let same_text = (1..).zip(lines).filter(|(_, text)| line_digest(text) == self.text).map(|(line, _)| line);
        same_text.min_by_key(|line: &u32| {
            let here = Self::at(lines, *line);
            (u8::from(here.before != self.before) + u8::from(here.after != self.after), line.abs_diff(was))
        })
    }

    /// Where the anchored line was before somebody rewrote it, going by its neighbours.
    pub fn find_rewritten(&self, lines: &[&str], was: u32) -> Option<u32> {
        let blank = line_digest("");
        let known = |here: &str, then: &str| u8::from(here == then && then != blank);
        let nearby = was.saturating_sub(REWRITE_REACH).max(1)..=(was + REWRITE_REACH).min(lines.len() as u32);
        let scored = nearby.map(|line| {
            let here = Self::at(lines, line);
            (known(&here.before, &self.before) + known(&here.after, &self.after), Reverse(line.abs_diff(was)), line)
        });
        scored.max().filter(|(neighbours, ..)| *neighbours > 0).map(|(.., line)| line)
    }
}

fn line_digest(line: &str) -> String {
    digest::short(&[squeeze(line)])
}

/// A candidate that is not posted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Dropped {
    pub path: String,
    pub line: u32,
    pub title: String,
    pub reason: String,
}
