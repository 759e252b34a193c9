//! The check run.

use super::Voice;
use crate::{
    change::Side,
    dossier::{Escalation, SubjectKind},
    finding::Severity,
    github::{Annotation, Check, Conclusion},
    short_sha,
    state::{ItemState, Tracked, Trouble},
    text::{clip, printable},
};

/// Why a merge queue's commit gets a check and no review.
pub const MERGE_QUEUE: &str = "each pull request in a merge queue has had its own review";
const MAX_ANNOTATIONS: usize = 50;

impl Voice<'_> {
    pub fn check_in_progress(&self) -> Check {
        self.check(None, "Reviewing", String::new())
    }

    /// For a head that gets no review. Open findings still block.
    pub fn check_skipped(&self, state: &ItemState, reason: &str) -> Check {
        let table = if state.open().next().is_some() { format!("\n\n{}", self.report(state)) } else { String::new() };
        let summary = format!("Not reviewed: {reason}.{table}");
        self.check(Some(self.conclusion(state, false)), &format!("Not reviewed: {reason}"), summary)
    }

    /// For a review that was broken off. Where reviews block, so does this: a force-push can bring the head back.
    pub fn check_given_up(&self, reason: &str) -> Check {
        let nothing = ItemState::default();
        Check { conclusion: Some(self.conclusion(&nothing, true)), ..self.check_skipped(&nothing, reason) }
    }

    pub fn check_concluded(&self, state: &ItemState) -> Check {
        let review = state.review.as_ref();
        let covered = review.is_some_and(|review| review.head == self.head && !review.outcome.is_failure());
        let stopped =
            state.trouble.as_ref().is_some_and(|trouble| *trouble != Trouble::Escalated(Escalation::Oversize));
        let failed = !covered && (stopped || review.is_some_and(|review| review.outcome.is_failure()));

        let here = |tracked: &&Tracked| tracked.commit == self.head && tracked.finding.side == Side::New;
        let mut open: Vec<&Tracked> = state.open().filter(here).collect();
        open.sort_by_key(|tracked| tracked.finding.rank());
        let mut summary = self.report(state);
        if open.len() > MAX_ANNOTATIONS {
            summary += &format!("\n\nOnly the worst {MAX_ANNOTATIONS} of {} findings are annotated.", open.len());
        }
        let title = match state.reviewed_head().filter(|head| *head != self.head && !stopped) {
            Some(earlier) => format!("Not reviewed since {}: {}", short_sha(earlier), self.headline(state)),
            None => self.headline(state),
        };
        let check = self.check(Some(self.conclusion(state, failed)), &title, summary);
        Check { annotations: open.into_iter().take(MAX_ANNOTATIONS).map(annotation).collect(), ..check }
    }

    fn conclusion(&self, state: &ItemState, failed: bool) -> Conclusion {
        match self.settings.review.block_on {
            Some(level) if failed || state.worst_open() >= Some(level) => Conclusion::Failure,
            _ => Conclusion::Neutral,
        }
    }

    fn check(&self, conclusion: Option<Conclusion>, title: &str, summary: String) -> Check {
        // A branch's head may be a pull request's too, whose check this one must not replace.
        let name = self.name() + if self.subject.kind == SubjectKind::Branch { " (branch)" } else { "" };
        let (head, title) = (self.head.into(), clip(title, 140));
        Check { name, head, conclusion, title, summary, annotations: Vec::new() }
    }
}

/// Annotations are plain text.
fn annotation(tracked: &Tracked) -> Annotation {
    let finding = &tracked.finding;
    let level = match finding.severity {
        Severity::Critical | Severity::High => "failure",
        Severity::Medium => "warning",
        Severity::Low => "notice",
    };
    Annotation {
        path: finding.path.clone(),
        start_line: finding.line,
        end_line: *finding.lines().end(),
        level: level.into(),
        title: clip(&printable(&finding.title), 255),
        message: printable(&finding.failure).into_owned(),
    }
}
