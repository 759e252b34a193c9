//! The result of one review. As JSON it is the CLI's contract.

use serde::{Deserialize, Serialize};

use crate::{
    agent::{Failure, Usage},
    finding::{Dropped, Finding},
};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub status: Outcome,
    pub base: String,
    pub head: String,
    /// What the change does.
    pub summary: Option<String>,
    /// Only what would be posted, the worst first.
    pub findings: Vec<Finding>,
    pub dropped: Vec<Dropped>,
    /// Every changed file, by its new path.
    pub files: Vec<FileReport>,
    pub failures: Vec<Failure>,
    pub notices: Vec<String>,
    pub usage: Usage,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Complete,
    /// No model looked.
    ChecksOnly,
    Partial,
    #[default]
    Failed,
}

impl Outcome {
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Partial | Self::Failed)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FileReport {
    pub path: String,
    pub reviewed: bool,
    pub reason: Option<String>,
}
