//! What the state machine passes to each stage and gets back. Keys and stamps only: a state holds 256 KiB.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Item, Repo, artifact::Stamp};

/// An execution goes round again to let pushes settle, to make a stale plan anew, or to follow a moved head.
pub const MAX_ROUNDS: u32 = 8;

/// What every artifact of one run is bound to.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub repo: Repo,
    pub item: Item,
    /// Empty when the run ends before it reads GitHub.
    pub head: String,
    pub execution: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PreflightInput {
    pub execution: String,
    /// The execution's input as it was typed; see [`crate::Request`].
    pub request: Value,
    pub round: u32,
}

/// Where the later stages find preflight's [`crate::dossier::Dossier`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DossierRef {
    pub run: Run,
    pub round: u32,
    pub stamp: Stamp,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Prepared {
    pub dossier: DossierRef,
    /// Empty for a skip or an escalation.
    pub shards: Vec<u32>,
    pub concurrency: u32,
    /// Above zero: wait this long, then call preflight again in the next round.
    pub wait_seconds: u32,
}

/// The investigator returns a bare [`Stamp`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct InvestigatorInput {
    pub dossier: DossierRef,
    pub shard: u32,
}

/// The critic returns a bare [`Stamp`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CriticInput {
    pub dossier: DossierRef,
    pub shard: u32,
    pub investigation: Stamp,
}

/// What one iteration of the Map leaves.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum ShardResult {
    Judged {
        shard: u32,
        investigation: Stamp,
        judgement: Stamp,
    },
    /// `error` is the error's name alone, such as `Sandbox.Timedout`.
    Failed {
        shard: u32,
        error: String,
    },
}

/// The reporter returns a bare [`Stamp`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ReporterInput {
    pub dossier: DossierRef,
    pub shards: Vec<ShardResult>,
    pub round: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum ActInput {
    Begin {
        dossier: DossierRef,
    },
    Apply {
        dossier: DossierRef,
        shards: Vec<ShardResult>,
        round: u32,
        plan: Stamp,
    },
    /// `error` is an error's name, or the execution's status (`ABORTED`, `TIMED_OUT`, `FAILED`).
    /// `request` is the execution's input; an EventBridge event gives it as a string of JSON.
    Abandon {
        execution: String,
        request: Value,
        error: String,
    },
}

/// Act's answer: where the execution goes next.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Next {
    Done,
    /// The item's state changed under the plan: back to the reporter, in the next round.
    Replan,
    /// The head or its memory changed, and no other execution will follow: back to preflight, in the next round.
    Restart,
}
