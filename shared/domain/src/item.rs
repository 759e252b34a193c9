//! Names of the things that Shadow works on.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::digest;

/// `owner/name`, safe to put in a URL or a key.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Repo(String);

impl Repo {
    /// Stands for a checkout on disk.
    pub fn local() -> Self {
        Self("local/checkout".into())
    }

    pub fn owner(&self) -> &str {
        self.0.split_once('/').map_or("", |(owner, _)| owner)
    }

    pub fn name(&self) -> &str {
        self.0.split_once('/').map_or("", |(_, name)| name)
    }

    /// GitHub ignores case in repository names, so stored keys do too.
    pub fn key(&self) -> String {
        self.0.to_ascii_lowercase()
    }

    /// Whether `pattern`, which is `owner/name` or `owner/*`, covers this repository.
    pub fn matches(&self, pattern: &str) -> bool {
        pattern.split_once('/').is_some_and(|(owner, name)| {
            owner.eq_ignore_ascii_case(self.owner()) && (name == "*" || name.eq_ignore_ascii_case(self.name()))
        })
    }
}

impl FromStr for Repo {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let valid = |part: &str| {
            !matches!(part, "" | "." | "..")
                && part.len() <= 100
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        match text.split_once('/') {
            Some((owner, name)) if valid(owner) && valid(name) => Ok(Self(text.into())),
            _ => Err(format!("{text:?} is not a repository's owner/name")),
        }
    }
}

impl TryFrom<String> for Repo {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Repo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A pull request or an issue (they share one range of numbers), or a branch.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Item {
    Number(u64),
    Branch(String),
}

impl Item {
    pub fn number(&self) -> Option<u64> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Branch(_) => None,
        }
    }

    /// Letters, digits and `-` only, whatever the branch is called.
    pub fn key(&self) -> String {
        match self {
            Self::Number(number) => number.to_string(),
            Self::Branch(name) => format!("branch-{}", digest::short(&[name])),
        }
    }
}

/// The first seven characters of a commit's SHA.
pub fn short_sha(sha: &str) -> &str {
    if sha.bytes().all(|byte| byte.is_ascii_hexdigit()) { sha.get(..7).unwrap_or(sha) } else { sha }
}
