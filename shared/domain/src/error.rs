//! The one error type of the stages. Its kind says who acts on it.

use std::fmt::Display;

use crate::redact::redact;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// Trying again may work: a throttle, a time-out, a 5xx.
    Transient,
    /// Another execution holds the item's lease.
    Busy,
    /// The person who started the run can mend it.
    Input,
    /// An artifact is missing, changed or swapped.
    Integrity,
    NotFound,
    /// The credential lacks a permission.
    Forbidden,
    /// The service understood the request and refused its content (GitHub's 422).
    Rejected,
    /// The operator must act: bad deployment settings, or an answer that Shadow cannot read.
    Operator,
}

impl ErrorKind {
    /// The name that the state machine's Retry and Catch match on.
    pub fn name(self) -> &'static str {
        match self {
            Self::Transient => "Shadow.Transient",
            Self::Busy => "Shadow.Busy",
            Self::Input => "Shadow.Input",
            Self::Integrity => "Shadow.Integrity",
            Self::NotFound => "Shadow.NotFound",
            Self::Forbidden => "Shadow.Forbidden",
            Self::Rejected => "Shadow.Rejected",
            Self::Operator => "Shadow.Operator",
        }
    }

    /// Errors end up in logs and execution histories, so the message is redacted here.
    pub fn because(self, message: impl Display) -> Error {
        Error { kind: self, message: redact(&message.to_string()).into_owned() }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
}

/// An error and its causes on one line; the last cause is usually the one that helps.
pub fn with_causes(error: &dyn std::error::Error) -> String {
    std::iter::successors(Some(error), |&error| error.source()).map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

pub trait Tolerate<T> {
    /// Turns errors of the given kinds into `None`.
    fn tolerate(self, kinds: &[ErrorKind]) -> Result<Option<T>>;
}

impl<T> Tolerate<T> for Result<T> {
    fn tolerate(self, kinds: &[ErrorKind]) -> Result<Option<T>> {
        match self {
            Err(error) if kinds.contains(&error.kind) => Ok(None),
            other => other.map(Some),
        }
    }
}
