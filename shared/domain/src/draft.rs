//! A plan in the making. The reporter builds its plans with it, and act its report of a failure.

use crate::{
    dossier::{Cause, Dismissal, Escalation, SubjectKind},
    github::Check,
    messages::Voice,
    plan::{Plan, Write},
    state::{ItemState, MAX_STATE_BYTES, MemoryUpdate, Triage, Trouble},
};

pub struct Draft<'a> {
    pub voice: Voice<'a>,
    pub state: ItemState,
    pub writes: Vec<Write>,
    pub memory: MemoryUpdate,
}

impl<'a> Draft<'a> {
    pub fn new(voice: Voice<'a>, state: ItemState) -> Self {
        Self { voice, state, writes: Vec::new(), memory: MemoryUpdate::default() }
    }

    /// Writes the summary of the state as it is now, in place of any that was planned before.
    pub fn summarize(&mut self, create: bool) {
        if self.voice.subject.kind == SubjectKind::Pull {
            self.writes.retain(|write| !matches!(write, Write::Summary { .. }));
            self.writes.push(Write::Summary { body: self.voice.summary(&self.state), create });
        }
    }

    pub fn conclude_check(&mut self) {
        if self.voice.subject.kind != SubjectKind::Issue {
            self.set_check(self.voice.check_concluded(&self.state), true);
        }
    }

    pub fn set_check(&mut self, check: Check, replace: bool) {
        self.writes.retain(|write| !matches!(write, Write::Check { .. }));
        self.writes.push(Write::Check { check, replace });
    }

    /// Closes the open findings among `dismissals` and learns from them. Says whether there were any.
    pub fn dismiss<'d>(&mut self, dismissals: impl IntoIterator<Item = &'d Dismissal>) -> bool {
        let MemoryUpdate { learn, count, .. } = self.state.dismiss(dismissals);
        self.memory.learn.extend(learn);
        self.memory.count.dismissed += count.dismissed;
        count.dismissed > 0
    }

    /// At most one reply goes to each comment.
    pub fn reply(&mut self, cause: &Cause, text: &str) {
        let body = self.voice.comment(&format!("reply:{}", cause.comment.id()), text);
        self.writes.push(Write::Comment { thread: cause.thread, body });
    }

    /// Hands the item to people and says why: on an issue in a comment with `head_start` beneath, on a pull request
    /// in the summary, or in a reply where `cause` is no request for a review.
    pub fn escalate(&mut self, escalation: &Escalation, cause: Option<&Cause>, head_start: &str) {
        let first = self.alert(escalation);
        let speaks = !self.voice.settings.bot.escalate_silently;
        let text = format!("{}\n\n{head_start}", self.voice.escalation(escalation));
        match (self.voice.subject.kind, cause) {
            (SubjectKind::Issue, _) => {
                // An issue that will get another run is not done with.
                if !self.state.retrying {
                    self.state.triage = Some(Triage::Escalated);
                }
                if first && speaks {
                    let body = self.voice.comment(&format!("escalation:{}", self.key(escalation)), text.trim_end());
                    self.writes.push(Write::Comment { thread: None, body });
                }
            }
            (_, Some(cause)) if !cause.is_command => {
                if first && speaks {
                    self.reply(cause, text.trim_end());
                }
            }
            _ => {
                self.state.trouble = Some(Trouble::Escalated(escalation.clone()));
                self.summarize(speaks);
                self.conclude_check();
            }
        }
    }

    /// Sets the label and tells Slack, once for each kind of escalation. Says whether this was the first time.
    pub fn alert(&mut self, escalation: &Escalation) -> bool {
        let key = self.key(escalation);
        if self.voice.subject.kind == SubjectKind::Branch || self.state.escalated.contains(&key) {
            return false;
        }
        self.state.escalated.push(key.clone());
        let bot = &self.voice.settings.bot;
        let mut labels = vec![bot.escalate_label.clone()];
        labels.extend((*escalation == Escalation::RateLimited).then(|| format!("{}:rate-limited", bot.name)));
        self.writes.push(Write::Labels(labels));

        let mut labels = self.voice.subject.labels.clone();
        for write in &self.writes {
            if let Write::Labels(added) = write {
                labels.extend(added.iter().filter(|label| !self.voice.subject.labels.contains(label)).cloned());
            }
        }
        self.writes.push(Write::Slack { key, text: self.voice.slack(escalation, &labels) });
        true
    }

    /// Once a maintainer has handed the item back, each kind may happen once more.
    fn key(&self, escalation: &Escalation) -> String {
        format!("{}{}", escalation.explain().0, self.state.resumed_by.map(|id| format!("-{id}")).unwrap_or_default())
    }

    /// The plan, to be applied if the item's state is still at version `built_on`.
    pub fn finish(mut self, built_on: u64) -> Plan {
        self.state.fit(MAX_STATE_BYTES);
        Plan { built_on, writes: self.writes, state: Some(self.state), memory: self.memory, ..Plan::default() }
    }
}
