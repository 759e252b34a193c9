//! Where GitHub will take a comment: on lines within one hunk.

use shadow_domain::{change::Change, github::LineComment, messages::Voice, plan::FindingComment, state::Tracked};

/// A range that leaves its hunk is narrowed. `None` when none of it is in a hunk.
pub(crate) fn comment(voice: Voice, change: &Change, tracked: &Tracked) -> Option<FindingComment> {
    let finding = &tracked.finding;
    let (first, last) = finding.lines().into_inner();
    let hunks = change.file(&finding.path)?.hunks.iter().map(|hunk| hunk.on(finding.side));
    let (start, end) = hunks
        .map(|hunk| (first.max(hunk.start), last.min(hunk.end.saturating_sub(1))))
        .find(|(start, end)| start <= end)?;
    let comment = LineComment {
        path: finding.path.clone(),
        side: finding.side,
        start_line: (start < end).then_some(start),
        line: end,
        body: voice.inline_comment(tracked, (start, end) == (first, last)),
    };
    Some(FindingComment { finding: tracked.id.clone(), comment })
}
