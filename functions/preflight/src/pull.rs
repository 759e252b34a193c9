//! Whether and how to review a pull request or a branch.

use std::time::Duration;

use shadow_domain::{
    ErrorKind, Result, Tolerate, Trigger,
    dossier::{Intent, Subject},
    github::{Comparison, ListedFile, Pull, ReviewComment},
    prompts::Prompt,
    state::{ItemState, LatestHead, RepoMemory},
};

use crate::{
    scope::{self, Depth},
    selection,
    visit::{MAX_PROSE_BYTES, Visit, ignore, prose},
};

/// Longer than the longest wait for pushes to settle.
const CLAIM_SECONDS: i64 = 20 * 60;
const HEAD_RETENTION: Duration = Duration::from_secs(86_400);

impl Visit<'_> {
    pub async fn pull(&mut self, number: u64) -> Result<Intent> {
        if !self.dossier.settings.review.enabled {
            return Ok(ignore("pull requests are switched off"));
        }
        let (pull, claimed) = self.observe_head(number).await?;
        (self.dossier.run.head, self.dossier.subject.open) = (pull.head.clone(), pull.open);
        let (review, trigger) = (&self.dossier.settings.review, &self.request.trigger);
        match trigger {
            Trigger::Comment { .. } | Trigger::ReviewComment { .. } => return self.pull_comment(number, &pull).await,
            Trigger::PullClosed => {
                // The last chance to learn from a thumbs-down.
                self.read_threads(number).await?;
                return Ok(ignore("the pull request is closed"));
            }
            // A dry run on a merged pull request is a good way to try Shadow out.
            _ if !pull.open && !self.request.dry_run => return Ok(ignore("the pull request is closed")),
            Trigger::PullLabeled { label, .. } if !selection::depends_on(review, label) => {
                return Ok(ignore("no setting depends on this label"));
            }
            Trigger::PullRetitled { .. } if review.only.titles.is_empty() && review.skip.titles.is_empty() => {
                return Ok(ignore("no setting depends on the title"));
            }
            _ => {}
        }
        if let Some(head) = trigger.head() {
            if matches!(trigger, Trigger::PullPushed { .. }) && self.round == 0 && review.settle_seconds > 0 {
                return Ok(Intent::Settle(review.settle_seconds));
            }
            if head != pull.head && claimed {
                return Ok(ignore("the head has moved on, and its own execution reviews it"));
            }
            if let Some(why) = self.unchosen(number, &pull).await? {
                self.read_threads(number).await?;
                return Ok(Intent::Skip(why));
            }
        }
        let comments = self.read_threads(number).await?;
        self.review(number, &pull, &comments, self.request.force).await
    }

    /// Reads the pull request and records its head, so that agents on an older one stop. Also says whether the event
    /// for that head has arrived.
    async fn observe_head(&self, number: u64) -> Result<(Pull, bool)> {
        let (store, run) = (&self.stage.store, &self.dossier.run);
        let (key, now) = (LatestHead::key(&run.repo, &run.item), store.clock.now());
        for _ in 0..10 {
            // The record is read first, so that a head which was seen earlier can never replace a later one.
            let (before, version) = store.read::<LatestHead>(&key).await?;
            let pull = self.github.pull(number).await?;
            let claims = match &self.request.trigger {
                Trigger::PullReady { head } | Trigger::PullPushed { head } => *head == pull.head,
                _ => false,
            };
            let claimed_at = if claims { Some(now) } else { before.claimed_at.filter(|_| before.head == pull.head) };
            let latest = LatestHead { head: pull.head.clone(), closed: !pull.open, claimed_at };
            if self.dossier.settings.bot.dry_run
                || latest == before
                || store.write(&key, version, &latest, Some(HEAD_RETENTION)).await?
            {
                return Ok((pull, claimed_at.is_some_and(|at| now - at < CLAIM_SECONDS)));
            }
        }
        Err(ErrorKind::Transient.because("too many runs at once on this pull request"))
    }

    /// Why this pull request gets no review unless somebody asks.
    async fn unchosen(&self, number: u64, pull: &Pull) -> Result<Option<String>> {
        let review = &self.dossier.settings.review;
        let reviewed = self.state.review.as_ref().is_some_and(|record| !record.outcome.is_failure());
        let why = if self.state.paused {
            "reviews are paused"
        } else if pull.draft && !review.drafts {
            "it is a draft"
        } else if review.once && reviewed {
            "it was reviewed once, and further reviews are on command"
        } else {
            let by_path = !review.only.paths.is_empty() || !review.skip.paths.is_empty();
            let files = if by_path { self.github.pull_files(number).await? } else { Vec::new() };
            return Ok(selection::unchosen(review, &self.dossier.subject, &pull.base_branch, &files));
        };
        Ok(Some(why.into()))
    }

    pub async fn review(
        &mut self,
        number: u64,
        pull: &Pull,
        comments: &[ReviewComment],
        force: bool,
    ) -> Result<Intent> {
        if let Some(escalation) = self.obstacle(&Prompt::FOR_REVIEW).await? {
            return Ok(Intent::Escalate(escalation));
        }
        let ((comparison, files), reviews) =
            futures::try_join!(self.pull_change(number, pull), self.github.reviews(number))?;
        self.find_remarks(comments, &reviews);
        let mut state = self.state.clone();
        // A finding whose thread was only resolved is still checked, since it may have been fixed.
        state.dismiss(self.dossier.dismissals.iter().filter(|dismissal| dismissal.teaches));
        self.prepare_review(&comparison, &files, &state, force).await
    }

    pub async fn pull_change(&self, number: u64, pull: &Pull) -> Result<(Comparison, Vec<ListedFile>)> {
        if let Some(base) = &self.request.base {
            let comparison = self.github.compare(&self.github.commit(base).await?, &pull.head).await?;
            let files = comparison.files.clone();
            return Ok((comparison, files));
        }
        let change =
            futures::try_join!(self.github.compare(&pull.base_sha, &pull.head), self.github.pull_files(number))?;
        // The list of files follows the present head.
        if self.github.pull(number).await?.head != pull.head {
            return Err(ErrorKind::Transient.because("the head moved while its files were listed"));
        }
        Ok(change)
    }

    pub async fn branch(&mut self, branch: &str) -> Result<Intent> {
        let base = self.request.base.clone().unwrap_or_else(|| self.default_branch.clone());
        let (base_sha, head) = futures::try_join!(self.named_commit(&base), self.named_commit(branch))?;
        self.dossier.subject = Subject { title: prose(branch, 300), open: true, ..self.dossier.subject.clone() };
        self.dossier.run.head = head;
        if let Some(escalation) = self.obstacle(&Prompt::FOR_REVIEW).await? {
            return Ok(Intent::Escalate(escalation));
        }
        let comparison = self.github.compare(&base_sha, &self.dossier.run.head).await?;
        self.prepare_review(&comparison, &comparison.files, &ItemState::default(), true).await
    }

    async fn named_commit(&self, name: &str) -> Result<String> {
        let commit = self.github.commit(name).await.tolerate(&[ErrorKind::NotFound, ErrorKind::Rejected])?;
        commit.ok_or_else(|| {
            ErrorKind::Input.because(format!("{} has no branch, tag or commit {name:?}", self.request.repo))
        })
    }

    async fn prepare_review(
        &mut self,
        comparison: &Comparison,
        files: &[ListedFile],
        state: &ItemState,
        force: bool,
    ) -> Result<Intent> {
        let memory_key = RepoMemory::key(&self.request.repo);
        let (material, mut ci, (memory, _)) = futures::try_join!(
            self.fetch(&comparison.merge_base, files),
            self.github.ci(&self.dossier.run.head),
            self.stage.store.read::<RepoMemory>(&memory_key)
        )?;
        let dossier = &mut self.dossier;
        let own_name = dossier.voice().name();
        ci.retain(|check| check.name.trim_end_matches(" (branch)") != own_name);
        for check in &mut ci {
            check.name = prose(&check.name, 120);
        }
        ci.truncate(200);
        (dossier.ci, dossier.lessons) = (ci, memory.lessons);
        dossier.subject.base = comparison.merge_base.clone();
        let commits = prose(&comparison.commit_messages.join("\n\n"), MAX_PROSE_BYTES / 8);
        dossier.subject.body =
            format!("{}\n\nCommit messages:\n{commits}", prose(&dossier.subject.body, MAX_PROSE_BYTES / 4));
        let depth = match (self.stage.with_model, force) {
            (false, _) => Depth::ChecksOnly,
            (true, true) => Depth::Everything,
            (true, false) => Depth::WhatIsNew,
        };
        scope::prepare(&self.stage.store, dossier, material, state, depth).await
    }
}
