//! What Shadow remembers between runs: of each item, and of each repository.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    Item, Repo, Trigger,
    agent::FailureKind,
    artifact::Stamp,
    digest,
    dossier::{Dismissal, Escalation},
    finding::{Finding, Severity},
    github::CiCheck,
    report::{FileReport, Outcome},
    to_json,
};

/// Leaves room in a DynamoDB item of 400 KB.
pub const MAX_STATE_BYTES: usize = 330_000;
const MAX_LESSONS: usize = 200;
const MAX_REMEMBERED_IDS: usize = 300;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ItemState {
    pub findings: Vec<Tracked>,
    /// What has been hunted through, by path.
    pub reviewed: BTreeMap<String, Fingerprints>,
    pub review: Option<ReviewRecord>,
    /// Candidates dropped over all runs.
    pub dropped: usize,
    /// Why the last run did not review, or not in full. The next review clears it.
    pub trouble: Option<Trouble>,
    /// Whether upkeep will run again what failed.
    pub retrying: bool,
    /// On a pull request: no reviews but on command. On an issue: Shadow says nothing more.
    pub paused: bool,
    /// The comment with which a maintainer last said `resume`.
    pub resumed_by: Option<u64>,
    pub replies: i64,
    /// The occasions that were already acted on; see [`Trigger::occasion`].
    pub handled: Vec<u64>,
    /// The keys of past escalations: each kind happens once.
    pub escalated: Vec<String>,
    /// Whether people have been mentioned for a severe finding.
    pub mentioned: bool,
    /// The line that does so, where it had to go in the summary.
    pub summary_mentions: Vec<String>,
    /// What Shadow did with an issue.
    pub triage: Option<Triage>,
    /// The plan that wrote this state.
    pub applied: Option<Stamp>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Triage {
    Answered,
    Escalated,
    Closed,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trouble {
    Escalated(Escalation),
    /// The execution ended early; `error` is the error's name.
    Abandoned {
        execution: String,
        error: String,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tracked {
    pub id: String,
    pub finding: Finding,
    pub status: FindingStatus,
    /// The commit in which the finding's line counts.
    pub commit: String,
    /// The head and the merge base that its evidence was read at.
    pub found_at: (String, String),
    /// A digest of the patches of the files that it rests on. When that changes, it is checked again.
    pub patch: String,
    /// False when only the summary tells of it.
    pub inline: bool,
    /// The reviewer who had already said the same.
    pub raised_by: Option<String>,
}

impl Tracked {
    pub fn is_open(&self) -> bool {
        self.status == FindingStatus::Open
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingStatus {
    Open,
    Fixed { commit: String },
    Withdrawn,
    Dismissed { by: String },
}

/// The last review, as the summary tells of it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ReviewRecord {
    pub head: String,
    pub patch: String,
    pub outcome: Outcome,
    pub account: Option<String>,
    pub files: usize,
    pub files_reviewed: usize,
    /// May be cut short, by [`ItemState::fit`].
    pub not_reviewed: Vec<FileReport>,
    pub failures: Vec<FailureKind>,
    pub ci: Vec<CiCheck>,
    pub notices: Vec<String>,
}

/// A digest for each changed line of a file, with its neighbours, 16 hex digits each.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Fingerprints(String);

impl Fingerprints {
    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        self.0.as_bytes().chunks(16)
    }
}

impl FromIterator<u64> for Fingerprints {
    fn from_iter<I: IntoIterator<Item = u64>>(digests: I) -> Self {
        Self(digests.into_iter().map(|digest| format!("{digest:016x}")).collect())
    }
}

/// A digest of the patches of the files that a finding and its evidence lie in.
pub fn patch_under(finding: &Finding, fingerprints: &BTreeMap<String, Fingerprints>) -> String {
    let patches: BTreeMap<_, _> = finding.paths().map(|path| (path, fingerprints.get(path))).collect();
    digest::short(&[to_json(&patches)])
}

impl ItemState {
    pub fn key(repo: &Repo, item: &Item) -> String {
        format!("act#item#{}#{}", repo.key(), item.key())
    }

    pub fn tracked(&self, id: &str) -> Option<&Tracked> {
        self.findings.iter().find(|tracked| tracked.id == id)
    }

    pub fn tracked_mut(&mut self, id: &str) -> Option<&mut Tracked> {
        self.findings.iter_mut().find(|tracked| tracked.id == id)
    }

    pub fn open(&self) -> impl Iterator<Item = &Tracked> {
        self.findings.iter().filter(|tracked| tracked.is_open())
    }

    /// The head of the last review.
    pub fn reviewed_head(&self) -> Option<&str> {
        self.review.as_ref().map(|review| review.head.as_str())
    }

    pub fn worst_open(&self) -> Option<Severity> {
        self.open().map(|tracked| tracked.finding.severity).max()
    }

    /// Closes the open findings among `dismissals`, and returns what that teaches.
    pub fn dismiss<'d>(&mut self, dismissals: impl IntoIterator<Item = &'d Dismissal>) -> MemoryUpdate {
        let mut update = MemoryUpdate::default();
        for Dismissal { finding, by, reason, teaches } in dismissals {
            let Some(tracked) = self.tracked_mut(finding).filter(|tracked| tracked.is_open()) else { continue };
            tracked.status = FindingStatus::Dismissed { by: by.clone() };
            update.count.dismissed += 1;
            update.learn.extend(teaches.then(|| Lesson {
                id: digest::short(&[finding, reason])[..6].into(),
                path: tracked.finding.path.clone(),
                title: tracked.finding.title.clone(),
                reason: reason.clone(),
                by: by.clone(),
            }));
        }
        update
    }

    pub fn has_handled(&self, trigger: &Trigger) -> bool {
        trigger.occasion().is_some_and(|occasion| self.handled.contains(&occasion))
    }

    pub fn mark_handled(&mut self, occasion: u64) {
        push_bounded(&mut self.handled, occasion, MAX_REMEMBERED_IDS);
    }

    /// Sheds detail until the state takes at most `limit` bytes, starting with what costs least to lose.
    pub fn fit(&mut self, limit: usize) {
        let steps: [fn(&mut Self); 7] = [
            |state| state.findings.iter_mut().filter(|tracked| !tracked.is_open()).for_each(shed_trail),
            |state| state.review.iter_mut().for_each(|review| review.not_reviewed.truncate(100)),
            |state| state.findings.iter_mut().filter(|tracked| tracked.inline).for_each(shed_trail),
            // What is forgotten here is merely reviewed again.
            |state| state.reviewed.retain(|_, lines| lines.0.len() < 16 * 500),
            |state| state.reviewed.clear(),
            |state| state.findings.iter_mut().for_each(shed_trail),
            |state| state.findings.retain(|tracked| !matches!(tracked.status, FindingStatus::Fixed { .. })),
        ];
        for shed in steps {
            if to_json(self).len() <= limit {
                return;
            }
            shed(self);
        }
        self.findings.sort_by_key(|tracked| (!tracked.is_open(), tracked.finding.rank()));
        while to_json(self).len() > limit && !self.findings.is_empty() {
            self.findings.truncate(self.findings.len() * 9 / 10);
        }
    }
}

fn shed_trail(tracked: &mut Tracked) {
    let finding = &mut tracked.finding;
    (finding.hypothesis, finding.suggestion) = (String::new(), None);
    let verdict_evidence = finding.verdict.iter_mut().flat_map(|verdict| {
        verdict.challenge.clear();
        &mut verdict.evidence
    });
    // The paths stay: they say which patches the finding rests on.
    finding.evidence.iter_mut().chain(verdict_evidence).for_each(|evidence| evidence.quote.clear());
}

/// The newest head that preflight has seen. Running agents read it, to stop spending on an older one.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct LatestHead {
    pub head: String,
    pub closed: bool,
    /// When the event for this head last arrived. Events for older heads yield to its execution.
    pub claimed_at: Option<i64>,
}

impl LatestHead {
    pub fn key(repo: &Repo, item: &Item) -> String {
        format!("preflight#head#{}#{}", repo.key(), item.key())
    }
}

/// What maintainers have taught Shadow about a repository, and how its findings have fared there. It never expires.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RepoMemory {
    pub lessons: Vec<Lesson>,
    pub record: TrackRecord,
    /// Which updates are already in, so that a retry counts nothing twice.
    applied: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Lesson {
    pub id: String,
    pub path: String,
    /// Of the finding that was dismissed.
    pub title: String,
    pub reason: String,
    pub by: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TrackRecord {
    pub posted: u64,
    pub fixed: u64,
    pub dismissed: u64,
    pub withdrawn: u64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct MemoryUpdate {
    pub learn: Vec<Lesson>,
    pub forget: Vec<String>,
    pub count: TrackRecord,
}

impl RepoMemory {
    pub fn key(repo: &Repo) -> String {
        format!("act#repo#{}", repo.key())
    }

    /// Does nothing if an update called `name` is already in.
    pub fn apply(&mut self, name: &str, update: &MemoryUpdate) {
        if self.applied.iter().any(|applied| applied == name) {
            return;
        }
        push_bounded(&mut self.applied, name.into(), MAX_REMEMBERED_IDS);
        self.lessons.retain(|lesson| !update.forget.contains(&lesson.id));
        for lesson in &update.learn {
            push_bounded(&mut self.lessons, lesson.clone(), MAX_LESSONS);
        }
        self.record.posted += update.count.posted;
        self.record.fixed += update.count.fixed;
        self.record.dismissed += update.count.dismissed;
        self.record.withdrawn += update.count.withdrawn;
    }
}

fn push_bounded<T: PartialEq>(list: &mut Vec<T>, value: T, limit: usize) {
    if !list.contains(&value) {
        list.push(value);
    }
    list.drain(..list.len().saturating_sub(limit));
}
