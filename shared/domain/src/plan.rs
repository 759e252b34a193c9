//! The reporter's artifact: plain data listing every write.

use serde::{Deserialize, Serialize};

use crate::{
    agent::Work,
    audit::Audit,
    backlog::Obstacle,
    github::{Check, CloseReason, LineComment},
    report::Report,
    state::{ItemState, MemoryUpdate},
    verdict::Answer,
};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// The version of the item's state that the plan was built on.
    pub built_on: u64,
    /// In order.
    pub writes: Vec<Write>,
    /// The item's state once the writes are done; `None` leaves it alone.
    pub state: Option<ItemState>,
    pub memory: MemoryUpdate,
    pub report: Report,
    /// What the Investigator proposed for an issue or a question, and why it was not acted on.
    pub answer: Option<Answer>,
    pub objection: Option<String>,
    /// How many candidates a Critic ruled on, and how many of those fell.
    pub judged: u32,
    pub overturned: u32,
    /// Every agent of the run.
    pub work: Vec<Work>,
    pub audit: Audit,
    /// What stopped the run, if it is the kind of thing that passes.
    pub obstacle: Option<Obstacle>,
}

/// Every body starts with its marker, and act skips a write whose marker Shadow has already posted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Write {
    Review {
        body: String,
        comments: Vec<FindingComment>,
        mentions: Vec<String>,
    },
    /// Edited in place. Unless `create` is set, it is only written where there is one already.
    Summary {
        body: String,
        create: bool,
    },
    /// In a review thread, or else on the main one.
    Comment {
        thread: Option<u64>,
        body: String,
    },
    Minimize {
        node_id: String,
    },
    Labels(Vec<String>),
    Close(CloseReason),
    /// With `replace` off, it is only written where the head has no check of Shadow's yet.
    Check {
        check: Check,
        replace: bool,
    },
    /// Sent at most once for each `key`.
    Slack {
        key: String,
        text: String,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FindingComment {
    pub finding: String,
    pub comment: LineComment,
}
