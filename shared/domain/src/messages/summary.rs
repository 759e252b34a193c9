//! The one summary comment. It is made from the item's state alone, so any stage can write it again.

use super::{Voice, bullets, details, inert_bullets, mentions, paragraphs};
use crate::{
    github::{CiCheck, CiState},
    markdown::{code, inert, inert_line},
    report::Outcome,
    short_sha,
    state::{FindingStatus, ItemState, ReviewRecord, Tracked, Trouble},
    text::count,
};

/// GitHub takes 65,536. The rest is for the state block of a Shadow that has no table.
pub const MAX_SUMMARY_CHARS: usize = 42_000;
/// Starts that block, which runs to the end of the comment.
pub const STATE_BLOCK: &str = "\n<!-- state:";

const RETRYING: &str = "This will be tried again automatically.";
const MAX_TABLE_CHARS: usize = 14_000;
const MAX_FILE_LIST_CHARS: usize = 20_000;

impl ItemState {
    /// A model reviewed everything that it should, and nothing is open.
    pub fn is_clean(&self) -> bool {
        self.trouble.is_none()
            && self.open().next().is_none()
            && self.review.as_ref().is_some_and(|review| review.outcome == Outcome::Complete)
    }
}

impl Voice<'_> {
    pub fn summary(&self, state: &ItemState) -> String {
        let clean = if state.is_clean() { self.marker("clean") + "\n" } else { String::new() };
        self.comment("summary", &format!("{clean}{}", self.report(state)))
    }

    /// The summary without its markers.
    pub fn report(&self, state: &ItemState) -> String {
        let mut findings: Vec<&Tracked> = state.findings.iter().collect();
        findings.sort_by_key(|tracked| (!tracked.is_open(), tracked.finding.rank()));
        let review = state.review.as_ref();
        let top = paragraphs([
            format!("### {}: {}", self.name(), self.headline(state)),
            review.map(failures).unwrap_or_default(),
            self.trouble(state).trim_end().into(),
            review.and_then(|review| review.account.as_deref()).map(inert).unwrap_or_default(),
            self.table(&findings),
            mentions(&state.summary_mentions),
        ]);
        let bottom = paragraphs([
            review.map(|review| coverage(review, state.dropped)).unwrap_or_default(),
            if state.paused { format!("Reviews are paused until {}.", self.command("resume")) } else { String::new() },
        ]);
        let told_here =
            findings.iter().filter(|tracked| tracked.is_open() && !tracked.inline && tracked.raised_by.is_none());
        let sections =
            told_here.map(|tracked| format!("---\n\n{}\n\n{}", self.place(tracked), self.finding(tracked, false)));
        let room = MAX_SUMMARY_CHARS.saturating_sub(top.len() + bottom.len() + 1_000);
        let (mut sections, cut) = within(sections.collect(), room);
        if cut > 0 {
            sections.push(format!("The details of {} did not fit here.", count(cut, "more finding")));
        }
        let rule = if sections.is_empty() { "" } else { "---" };
        paragraphs([top].into_iter().chain(sections).chain([rule.into(), bottom]))
    }

    pub(super) fn headline(&self, state: &ItemState) -> String {
        let open = state.open().count();
        let caveat = match (&state.trouble, state.review.as_ref().map(|review| review.outcome)) {
            (Some(Trouble::Abandoned { .. }), _) | (None, Some(Outcome::Failed)) => "the review failed",
            (Some(Trouble::Escalated(_)), _) => "needs a maintainer",
            (None, Some(Outcome::Partial)) => "the review is incomplete",
            (None, Some(Outcome::ChecksOnly)) => "built-in checks only, no model looked",
            (None, None) => "not reviewed",
            (None, Some(Outcome::Complete)) if open > 0 => return count(open, "open finding"),
            (None, Some(Outcome::Complete)) if state.findings.is_empty() => "no findings",
            (None, Some(Outcome::Complete)) => "no open findings",
        };
        if open == 0 { caveat.into() } else { format!("{}; {caveat}", count(open, "open finding")) }
    }

    fn trouble(&self, state: &ItemState) -> String {
        let failed = state.review.as_ref().is_some_and(|review| review.outcome.is_failure());
        // The operator hears of an outage once, so it mentions nobody here.
        let again = if state.retrying {
            RETRYING.into()
        } else {
            format!(
                "A maintainer can try again with {}. {}",
                self.command("review"),
                mentions(&self.settings.bot.notify_users)
            )
        };
        match &state.trouble {
            Some(Trouble::Abandoned { execution, error }) => {
                let how = match error.as_str() {
                    "ABORTED" => "was aborted".into(),
                    "TIMED_OUT" => "timed out".into(),
                    "Shadow.Integrity" => "was stopped, because a stored artifact did not match its stamp".into(),
                    error => format!("failed with {}", code(error)),
                };
                format!(
                    "**The last run {how}** (execution {}), so this is not a clean review. {again}",
                    code(execution)
                )
            }
            Some(Trouble::Escalated(escalation)) if state.retrying => {
                format!("{} {RETRYING}", self.escalation(escalation))
            }
            Some(Trouble::Escalated(escalation)) => self.escalation(escalation),
            None if failed && !self.subject.repo_url.is_empty() => again,
            None => String::new(),
        }
    }

    fn table(&self, findings: &[&Tracked]) -> String {
        if findings.is_empty() {
            return String::new();
        }
        let row = |tracked: &&Tracked| {
            let status = match (&tracked.status, &tracked.raised_by) {
                (FindingStatus::Open, Some(login)) => format!("open, already raised by {}", code(login)),
                (FindingStatus::Open, None) => "open".into(),
                (FindingStatus::Fixed { commit }, _) => format!("fixed in {}", short_sha(commit)),
                (FindingStatus::Withdrawn, _) => "withdrawn".into(),
                (FindingStatus::Dismissed { by }, _) => format!("dismissed by {}", code(by)),
            };
            let (finding, id) = (&tracked.finding, &tracked.id);
            format!(
                "| {status} | {} | {} | {} | `{id}` |",
                finding.severity,
                inert_line(&finding.title),
                self.place(tracked)
            )
        };
        let (rows, cut) = within(findings.iter().map(row).collect(), MAX_TABLE_CHARS);
        let more = if cut > 0 {
            format!("\n\n{} did not fit in this table.", count(cut, "more finding"))
        } else {
            String::new()
        };
        format!("| Status | Severity | Finding | Where | Id |\n|---|---|---|---|---|\n{}{more}", rows.join("\n"))
    }

    fn place(&self, tracked: &Tracked) -> String {
        let finding = &tracked.finding;
        self.link(&finding.path, finding.line, finding.side, (&tracked.commit, &tracked.commit))
    }
}

fn failures(review: &ReviewRecord) -> String {
    if review.failures.is_empty() {
        return String::new();
    }
    let reasons: Vec<String> = review.failures.iter().map(ToString::to_string).collect();
    format!("**This is not a clean review:** {}.", reasons.join("; "))
}

fn coverage(review: &ReviewRecord, dropped: usize) -> String {
    let mut facts = vec![format!(
        "Reviewed {} of {} at {}",
        review.files_reviewed,
        count(review.files, "changed file"),
        short_sha(&review.head)
    )];
    facts.extend((dropped > 0).then(|| format!("{} dropped", count(dropped, "candidate"))));
    facts.extend(ci(&review.ci));
    let left_out = review.files - review.files_reviewed;
    let listed = review
        .not_reviewed
        .iter()
        .map(|file| format!("{}: {}", code(&file.path), file.reason.as_deref().unwrap_or("")));
    let (mut listed, _) = within(listed.collect(), MAX_FILE_LIST_CHARS);
    if listed.len() < left_out {
        listed.push(format!("and {} more, for which there is no room here", left_out - listed.len()));
    }
    paragraphs([
        facts.join(" · "),
        if left_out == 0 { String::new() } else { details(&format!("Not reviewed ({left_out})"), &bullets(listed)) },
        inert_bullets(&review.notices),
    ])
}

/// Nothing where there is no CI.
fn ci(checks: &[CiCheck]) -> Option<String> {
    let named = |state| checks.iter().filter(move |check| check.state == state).map(|check| code(&check.name));
    let failed: Vec<String> = named(CiState::Failed).take(5).collect();
    match (named(CiState::Running).count(), named(CiState::Passed).count()) {
        _ if !failed.is_empty() => Some(format!("CI failing: {}", failed.join(", "))),
        (1.., _) => Some("CI still running".into()),
        (0, 1..) => Some("CI passing".into()),
        (0, 0) => None,
    }
}

/// The first parts that fit in `room`, and how many did not.
fn within(mut parts: Vec<String>, room: usize) -> (Vec<String>, usize) {
    let mut used = 0;
    let fitting = parts.iter().take_while(|part| {
        used += part.len() + 3;
        used <= room
    });
    let cut = parts.len() - fitting.count();
    parts.truncate(parts.len() - cut);
    (parts, cut)
}
