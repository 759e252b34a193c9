//! An execution's input, written by ingress or typed into the Step Functions console.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{ErrorKind, Item, Repo, Result, digest};

const SHAPE: &str = r#"Expected {"repo": "owner/name", "number": 12} or {"repo": "owner/name", "branch": "topic"}, with optional "base" and "model" (text) and "dry_run" and "force" (true or false)."#;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Request {
    pub repo: Repo,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    number: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    branch: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub dry_run: bool,
    /// Review again what is remembered as reviewed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub force: bool,
    #[serde(default)]
    pub trigger: Trigger,
    /// The login of whoever caused the webhook.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sender: Option<String>,
    /// SHA-256 of the stored [`EventText`], which also names it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub event: Option<String>,
    /// How often upkeep has run it again.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub attempt: u32,
}

fn is_zero(number: &u32) -> bool {
    *number == 0
}

/// What happened on GitHub.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Trigger {
    #[default]
    Manual,
    /// A pull request was opened, reopened, marked ready or given a new base.
    PullReady {
        head: String,
    },
    PullPushed {
        head: String,
    },
    /// A label came or went, which may change whether the pull request is chosen.
    PullLabeled {
        head: String,
        label: String,
    },
    /// The title changed, which may do so too.
    PullRetitled {
        head: String,
    },
    PullClosed,
    /// The "Re-run" button of Shadow's check, or of its suite.
    CheckRerun,
    /// A merge queue waits for checks on this commit. The item is the queue's branch.
    MergeQueue {
        head: String,
    },
    /// A new comment on an issue, or on a pull request's main thread.
    Comment {
        id: u64,
    },
    /// A new comment on a line of a pull request.
    ReviewComment {
        id: u64,
    },
    IssueOpened,
    IssueReopened,
}

impl Trigger {
    pub fn comment(&self) -> Option<u64> {
        match self {
            Self::Comment { id } | Self::ReviewComment { id } => Some(*id),
            _ => None,
        }
    }

    /// A number for an event that is acted on only once.
    pub fn occasion(&self) -> Option<u64> {
        match self {
            Self::Comment { id } => Some(id * 2),
            Self::ReviewComment { id } => Some(id * 2 + 1),
            Self::IssueReopened => Some(0),
            _ => None,
        }
    }

    /// The head that the event was about. A run for an event whose head has moved on yields to the newer event.
    pub fn head(&self) -> Option<&str> {
        match self {
            Self::PullReady { head }
            | Self::PullPushed { head }
            | Self::PullLabeled { head, .. }
            | Self::PullRetitled { head } => Some(head),
            _ => None,
        }
    }
}

impl Request {
    pub fn new(repo: Repo, item: Item, trigger: Trigger) -> Self {
        let (number, branch) = match item {
            Item::Number(number) => (Some(number), None),
            Item::Branch(name) => (None, Some(name)),
        };
        Self {
            repo,
            number,
            branch,
            base: None,
            model: None,
            dry_run: false,
            force: false,
            trigger,
            sender: None,
            event: None,
            attempt: 0,
        }
    }

    pub fn parse(input: &Value) -> Result<Self> {
        let mistyped = |cause: &str| ErrorKind::Input.because(format!("The input is not right: {cause}. {SHAPE}"));
        let request = Self::deserialize(input).map_err(|error| mistyped(&error.to_string()))?;
        match (request.number, request.branch.as_deref()) {
            (Some(1..), None) => Ok(request),
            (None, Some(branch)) if !branch.is_empty() => Ok(request),
            _ => Err(mistyped("it needs either a number or a branch")),
        }
    }

    pub fn again(&self) -> Self {
        Self { attempt: self.attempt + 1, ..self.clone() }
    }

    pub fn item(&self) -> Item {
        self.number.map_or_else(|| Item::Branch(self.branch.clone().unwrap_or_default()), Item::Number)
    }
}

/// What people had written when the event fired, redacted. Later edits do not count.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct EventText {
    pub format: u32,
    pub title: String,
    /// Absent where the event does not carry the item's description.
    pub body: Option<String>,
    pub comment: Option<String>,
}

impl EventText {
    /// The bytes to store, and the digest for [`Request::event`].
    pub fn seal(&self) -> (Vec<u8>, String) {
        let bytes = crate::to_json(self).into_bytes();
        let digest = digest::sha256(&bytes);
        (bytes, digest)
    }

    pub fn key(repo: &Repo, digest: &str) -> String {
        format!("ingress/{}/{digest}", repo.key())
    }
}
