//! What the investigator and critic stages store for one shard.

use serde::{Deserialize, Serialize};

use crate::{
    agent::{Failure, Work},
    finding::{Dropped, Evidence, Finding},
    settings::Closure,
};

/// The Critic's attempt to disprove a claim.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Verdict {
    pub upheld: bool,
    /// From 1 to 10: how sure the Critic is of this verdict.
    pub confidence: u8,
    pub challenge: String,
    /// Only the quotes that stand in the snapshot.
    pub evidence: Vec<Evidence>,
    /// The id of a [`crate::dossier::Remark`] that already says the same.
    pub repeats: Option<String>,
    /// The finding's suggestion is wrong, whatever the finding is.
    pub bad_suggestion: bool,
    /// The reply that it was asked to weigh disputes nothing.
    pub no_objection: bool,
}

/// What to do about an issue, a follow-up or a question.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub action: Action,
    pub text: String,
    pub evidence: Vec<Evidence>,
    pub closure: Option<Closure>,
    pub duplicate_of: Option<u64>,
    pub labels: Vec<String>,
    /// Numbers of issues that bear on this one.
    pub related: Vec<u64>,
    /// What a bug report lacks.
    pub missing: Vec<String>,
    /// A vulnerability report or an attempt to steer Shadow: nothing of it is echoed or discussed.
    pub sensitive: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Respond,
    #[default]
    Escalate,
    Close,
    /// Nothing needs saying, as after a thank-you.
    Silent,
    /// Shadow was told to stop.
    Stop,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Investigation {
    pub findings: Vec<Finding>,
    /// What this part of the change does.
    pub summary: Option<String>,
    pub answer: Option<Answer>,
    pub failure: Option<Failure>,
    /// Security events, by category.
    pub events: Vec<String>,
    pub work: Vec<Work>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Judgement {
    pub upheld: Vec<Finding>,
    pub dropped: Vec<Dropped>,
    /// How many candidates a Critic ruled on, and how many of those fell.
    pub judged: u32,
    pub overturned: u32,
    /// Verdicts on findings that were posted earlier, by their ids.
    pub rulings: Vec<(String, Verdict)>,
    pub summary: Option<String>,
    /// With only the citations that stand in the snapshot.
    pub answer: Option<Answer>,
    /// Why `answer` may not be acted on: a false citation, or the Critic's doubt.
    pub objection: Option<String>,
    /// Of both stages.
    pub failures: Vec<Failure>,
    /// Of both stages.
    pub events: Vec<String>,
    /// Of both stages.
    pub work: Vec<Work>,
}
