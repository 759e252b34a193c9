//! Posts the one review that carries a run's inline comments.

use shadow_domain::{ErrorKind, Result, Tolerate, github::ReviewComment, plan::FindingComment, state::ItemState};

use crate::post::Poster;

impl Poster<'_> {
    /// Says whether GitHub refused some comments. Those are marked in `state`, for the summary to tell.
    pub async fn review(
        &self,
        body: &str,
        mut comments: Vec<FindingComment>,
        mut mentions: Vec<String>,
        state: &mut ItemState,
    ) -> Result<bool> {
        let (head, planned) = (&self.run.head, comments.len());
        let posted = self.github.review_comments(self.number).await?;
        comments.retain(|comment| !posted.iter().any(|posted| self.already_tells(posted, &comment.finding, state)));
        if comments.is_empty() {
            return Ok(false);
        }
        let repeats = !mentions.is_empty() && self.has_mentioned().await?;
        if repeats {
            mentions.clear();
        }
        let body = if comments.len() == planned && !repeats {
            body.into()
        } else {
            self.voice.review_body(comments.len(), &mentions)
        };
        let lines: Vec<_> = comments.iter().map(|comment| comment.comment.clone()).collect();
        if self.github.review(self.number, head, &body, &lines).await.tolerate(&[ErrorKind::Rejected])?.is_some() {
            return Ok(false);
        }
        // GitHub refuses the whole review for one bad anchor, and does not say which.
        for FindingComment { finding, comment } in &comments {
            let accepted =
                self.github.line_comment(self.number, head, comment).await.tolerate(&[ErrorKind::Rejected])?;
            if let Some(tracked) = state.tracked_mut(finding) {
                tracked.inline = accepted.is_some();
            }
        }
        state.summary_mentions.extend(mentions);
        Ok(true)
    }

    /// Whether one of Shadow's reviews mentions people. The state does not say so if its run crashed after posting.
    pub async fn has_mentioned(&self) -> Result<bool> {
        let reviews = self.github.reviews(self.number).await?;
        let mut own = reviews.iter().filter(|review| self.voice.marked(review, &self.actor) == Some("review"));
        Ok(own.any(|review| review.body.lines().nth(1).is_some_and(|line| line.contains('@'))))
    }

    /// A run that posted and then crashed left no state, and its model may have chosen another line of the same code.
    fn already_tells(&self, posted: &ReviewComment, id: &str, state: &ItemState) -> bool {
        let marker = self.voice.marked(&posted.comment, &self.actor).and_then(|marker| marker.strip_prefix("finding:"));
        marker.is_some_and(|posted_id| {
            posted_id == id
                || (state.tracked(posted_id).is_none()
                    && state.tracked(id).is_some_and(|tracked| posted.is_on(&tracked.finding)))
        })
    }
}
