//! What the review threads say: which are Shadow's, which a maintainer has dismissed, and what people have raised.

use shadow_domain::{
    Result,
    dossier::{Dismissal, Remark, Thread},
    github::{Comment, ReviewComment},
};

use crate::visit::{Visit, prose};

const MAX_REMARKS: usize = 100;
const MAX_REMARK_BYTES: usize = 500;
/// Of the people behind one thumbs-down count.
const MAX_VOTERS: usize = 30;

impl Visit<'_> {
    /// Finds Shadow's threads and the dismissals in them, and returns every comment on a line.
    pub async fn read_threads(&mut self, number: u64) -> Result<Vec<ReviewComment>> {
        let comments = self.github.review_comments(number).await?;
        self.find_threads(&comments);
        self.find_dismissals(number, &comments).await?;
        Ok(comments)
    }

    fn find_threads(&mut self, comments: &[ReviewComment]) {
        let mut threads = std::mem::take(&mut self.dossier.threads);
        for root in comments.iter().filter(|comment| comment.in_reply_to.is_none()) {
            let marked = self.dossier.voice().marked(&root.comment, &self.actor);
            let Some(id) = marked.and_then(|marker| marker.strip_prefix("finding:")) else { continue };
            // A run that posted and then crashed leaves a comment whose finding the next run knows by another id.
            let at_its_place =
                || self.state.findings.iter().find(|tracked| tracked.inline && root.is_on(&tracked.finding));
            if let Some(tracked) = self.state.tracked(id).or_else(at_its_place) {
                let thread = Thread { root: root.comment.id, node_id: root.comment.node_id.clone() };
                threads.entry(tracked.id.clone()).or_insert(thread);
            }
        }
        self.dossier.threads = threads;
    }

    /// A thumbs-down sends no webhook, so it is read here.
    async fn find_dismissals(&mut self, number: u64, comments: &[ReviewComment]) -> Result<()> {
        let threads = &self.dossier.threads;
        let open: Vec<_> =
            self.state.open().filter_map(|tracked| Some((&tracked.id, threads.get(&tracked.id)?.root))).collect();
        if open.is_empty() {
            return Ok(());
        }
        let resolved = self.github.resolved_threads(number).await?;
        for (id, root) in open {
            let disliked = comments.iter().any(|comment| comment.comment.id == root && comment.thumbs_down > 0);
            let voters = if disliked { self.github.thumbs_down(root).await? } else { Vec::new() };
            let resolver =
                resolved.iter().find(|thread| thread.root == root).map(|thread| (thread.resolved_by.clone(), false));
            for (by, teaches) in voters.into_iter().take(MAX_VOTERS).map(|login| (login, true)).chain(resolver) {
                if self.github.can_write(&by).await? {
                    let reply = comments
                        .iter()
                        .rfind(|reply| reply.in_reply_to == Some(root) && reply.comment.author.login == by);
                    let reason =
                        reply.map_or("a thumbs-down".into(), |reply| prose(&reply.comment.body, MAX_REMARK_BYTES));
                    self.dossier.dismissals.push(Dismissal { finding: id.clone(), by, reason, teaches });
                    break;
                }
            }
        }
        Ok(())
    }

    /// The author's own comments are part of the author's story, and stay out.
    pub fn find_remarks(&mut self, comments: &[ReviewComment], reviews: &[Comment]) {
        let by_reviewer = |comment: &Comment| {
            let shadows = self.dossier.voice().marked(comment, &self.actor).is_some();
            !shadows && comment.author.login != self.dossier.subject.author && !comment.body.trim().is_empty()
        };
        let roots = comments.iter().filter(|comment| comment.in_reply_to.is_none());
        let placed = roots.map(|root| (&root.comment, Some(root.path.clone()), root.line));
        let remarks = placed
            .chain(reviews.iter().map(|review| (review, None, None)))
            .filter(|(comment, ..)| by_reviewer(comment));
        let remark = |(comment, path, line): (&Comment, _, _)| Remark {
            id: format!("c{}", comment.id),
            author: Some(comment.author.login.clone()),
            path,
            line,
            text: prose(&comment.body, MAX_REMARK_BYTES),
        };
        self.dossier.remarks = remarks.take(MAX_REMARKS).map(remark).collect();
    }
}
