//! Carries out a plan's writes. Each looks first for what an earlier attempt left, so none happens twice.

use std::sync::Arc;

use shadow_domain::{
    ErrorKind, Result, Tolerate,
    artifact::Stamp,
    digest,
    dossier::SubjectKind,
    github::{Comment, Writer},
    messages::{STATE_BLOCK, Voice},
    plan::{Plan, Write},
    stages::Run,
    state::{ItemState, MemoryUpdate, RepoMemory},
    to_json,
};

use crate::Act;

pub(crate) struct Poster<'a> {
    pub act: &'a Act,
    pub run: &'a Run,
    pub voice: Voice<'a>,
    pub github: Arc<dyn Writer>,
    pub actor: String,
    /// Zero for a branch, which gets only a check.
    pub number: u64,
}

/// For writes that a review can do without, where the credential may lack the permission or the target may be gone.
pub(crate) fn optional<T>(result: Result<T>) -> Result<Option<T>> {
    if let Err(error) = &result {
        tracing::warn!(%error, "an optional request failed");
    }
    result.tolerate(&[ErrorKind::Forbidden, ErrorKind::NotFound, ErrorKind::Rejected])
}

impl<'a> Poster<'a> {
    pub async fn connect(act: &'a Act, run: &'a Run, voice: Voice<'a>) -> Result<Self> {
        let github = act.github.writer(&run.repo).await?;
        Ok(Self { act, run, voice, actor: github.actor().await?, github, number: run.item.number().unwrap_or(0) })
    }

    /// The state is stored last: until it is, a retry goes through the writes again.
    pub async fn carry_out(&self, plan: Plan, stamp: Option<&Stamp>) -> Result<()> {
        let Plan { built_on, writes, state, memory, .. } = plan;
        let keeps_state = state.is_some() && self.voice.subject.kind != SubjectKind::Branch;
        let mut state = state.unwrap_or_default();
        let mut moved_to_summary = false;
        for write in writes {
            match write {
                Write::Review { body, comments, mentions } => {
                    moved_to_summary = self.review(&body, comments, mentions, &mut state).await?
                }
                Write::Summary { body, create } => {
                    let repeats = !state.summary_mentions.is_empty() && self.has_mentioned().await?;
                    if repeats {
                        state.summary_mentions.clear();
                    }
                    let body = if moved_to_summary || repeats { self.voice.summary(&state) } else { body };
                    self.summary(&body, create).await?
                }
                Write::Comment { thread, body } => self.comment(thread, &body).await?,
                Write::Minimize { node_id } => drop(optional(self.github.minimize(&node_id).await)?),
                Write::Labels(labels) => drop(optional(self.github.add_labels(self.number, &labels).await)?),
                Write::Close(reason) => self.github.close_issue(self.number, reason).await?,
                Write::Check { check, replace } => self.conclude_check(&check, replace).await?,
                Write::Slack { key, text } => self.slack(&key, &text).await?,
            }
        }
        let (store, Run { repo, item, .. }) = (&self.act.store, self.run);
        if keeps_state {
            if memory != MemoryUpdate::default() {
                // After a crash just below, another plan may be built on the same version.
                let name = format!("{}@{built_on}#{}", item.key(), digest::short(&[to_json(&memory)]));
                store
                    .update(&RepoMemory::key(repo), None, |known: &mut RepoMemory| known.apply(&name, &memory))
                    .await?;
            }
            state.applied = stamp.cloned();
            if !store.write(&ItemState::key(repo, item), built_on, &state, None).await? {
                return Err(ErrorKind::Transient.because("the item's state changed under the lease"));
            }
        }
        Ok(())
    }

    pub async fn has_posted(&self, marker: &str) -> Result<bool> {
        Ok(self.own_comment(marker).await?.is_some())
    }

    async fn own_comment(&self, marker: &str) -> Result<Option<Comment>> {
        let comments = self.github.comments(self.number).await?;
        Ok(comments.into_iter().find(|comment| self.voice.marked(comment, &self.actor) == Some(marker)))
    }

    async fn summary(&self, body: &str, create: bool) -> Result<()> {
        let Some(existing) = self.own_comment("summary").await? else {
            return if create { self.github.comment(self.number, body).await } else { Ok(()) };
        };
        let state_block = existing.body.rfind(STATE_BLOCK).map_or("", |start| &existing.body[start..]);
        let body = format!("{body}{state_block}");
        if body == existing.body { Ok(()) } else { self.github.edit_comment(existing.id, &body).await }
    }

    async fn comment(&self, thread: Option<u64>, body: &str) -> Result<()> {
        let posted = match thread {
            Some(_) => self.github.review_comments(self.number).await?.into_iter().map(|line| line.comment).collect(),
            None => self.github.comments(self.number).await?,
        };
        let same = |comment: &Comment| {
            self.voice.marked(comment, &self.actor).is_some() && comment.body.lines().next() == body.lines().next()
        };
        match thread {
            _ if posted.iter().any(same) => Ok(()),
            // The thread may have been deleted meanwhile.
            Some(root) => self.github.reply(self.number, root, body).await.tolerate(&[ErrorKind::NotFound]).map(drop),
            None => self.github.comment(self.number, body).await,
        }
    }
}
