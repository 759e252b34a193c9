//! A finding with its Refutation Trail.

use super::{Voice, details, mentions, paragraphs};
use crate::{
    change::Side,
    finding::{Evidence, Source},
    markdown::{block, code, fenced, inert, inert_line, permalink},
    short_sha,
    state::Tracked,
    text::count,
};

impl Voice<'_> {
    /// `committable` says whether the comment covers exactly the lines that the suggestion replaces.
    pub fn inline_comment(&self, tracked: &Tracked, committable: bool) -> String {
        self.comment(&format!("finding:{}", tracked.id), &self.finding(tracked, committable))
    }

    pub fn review_body(&self, findings: usize, logins: &[String]) -> String {
        let text = format!("{} at {}. {}", count(findings, "new finding"), short_sha(self.head), mentions(logins));
        self.comment("review", text.trim_end())
    }

    pub(super) fn finding(&self, tracked: &Tracked, committable: bool) -> String {
        let finding = &tracked.finding;
        let (head, base) = &tracked.found_at;
        let cwe = finding.cwe.iter().map(|cwe| format!(" ({})", inert_line(cwe))).collect::<String>();
        let also =
            finding.also.iter().take(10).map(|place| self.link(&place.path, place.line, place.side, (head, base)));
        let also = also.collect::<Vec<_>>().join(", ");
        paragraphs([
            format!("**{}: {}**{cwe}", finding.severity.name().to_uppercase(), inert_line(&finding.title)),
            inert(&finding.failure),
            if also.is_empty() { also } else { format!("Also at {also}.") },
            match &finding.suggestion {
                Some(suggestion) if committable => fenced("suggestion", suggestion),
                Some(suggestion) => format!("Suggested:\n\n{}", block(suggestion)),
                None => String::new(),
            },
            details("Refutation Trail", &self.trail(tracked)),
        ])
    }

    fn trail(&self, tracked: &Tracked) -> String {
        let finding = &tracked.finding;
        let challenge = match (&finding.verdict, finding.source) {
            (_, Source::Check) => {
                let name = code(finding.check.as_deref().unwrap_or_default());
                format!("Raised by the built-in check {name}, which is exact and needs no Critic.")
            }
            (Some(verdict), _) => format!(
                "**The Critic's attempt to disprove it** (upheld, confidence {}/10)\n\n{}",
                verdict.confidence,
                inert(&verdict.challenge)
            ),
            (None, _) => "**Unverified:** the Critic is switched off.".into(),
        };

        let (head, base) = &tracked.found_at;
        let titled = |title: &str, text: String| if text.is_empty() { text } else { format!("**{title}**\n\n{text}") };
        paragraphs([
            titled("Hypothesis", inert(&finding.hypothesis)),
            challenge,
            titled("Evidence", self.evidence(finding.quotes(), (head, base))),
            format!("<sub>Finding `{}`</sub>", tracked.id),
        ])
    }

    /// Each place once, linked to the commit that it was read at.
    pub(super) fn evidence<'e>(&self, quotes: impl IntoIterator<Item = &'e Evidence>, commits: (&str, &str)) -> String {
        let mut seen = std::collections::HashSet::new();
        let distinct = quotes.into_iter().filter(|quote| seen.insert((&quote.path, quote.line, quote.side)));
        paragraphs(distinct.flat_map(|Evidence { path, line, quote, side }| {
            [self.link(path, *line, *side, commits), if quote.is_empty() { String::new() } else { block(quote) }]
        }))
    }

    pub(super) fn link(&self, path: &str, line: u32, side: Side, (head, base): (&str, &str)) -> String {
        match side {
            Side::New => permalink(&self.subject.repo_url, head, path, line),
            Side::Old => format!("{} (before)", permalink(&self.subject.repo_url, base, path, line)),
        }
    }
}
