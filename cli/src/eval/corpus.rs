//! A corpus: changes, each with the bugs that it is known to bring.

use std::{collections::HashSet, path::Path};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use shadow_domain::{ErrorKind, Result};

use super::results::read_json;

#[derive(Serialize)]
pub struct Corpus {
    /// Where the bugs' descriptions come from.
    pub labels: String,
    pub cases: Vec<Case>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Case {
    pub id: String,
    /// `owner/name`.
    pub repo: String,
    pub base_sha: String,
    pub head_sha: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub split: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff_lines: Option<u32>,
    /// Empty for a clean change.
    pub bugs: Vec<Bug>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Bug {
    pub file: String,
    /// In the head commit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line_start: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line_end: Option<u32>,
    pub description: String,
    /// For the judge, such as other places at which the bug may be reported.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub notes: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix_sha: Option<String>,
}

/// The cases of `split`, or all. The file is a list of cases, or an object that holds one as `cases`.
pub fn load(path: &Path, split: Option<&str>) -> Result<Vec<Case>> {
    let fault = |why: String| ErrorKind::Input.because(format!("{}: {why}", path.display()));
    let file: Value = read_json(path)?;
    let entries = file.get("cases").unwrap_or(&file).as_array();
    let entries = entries.ok_or_else(|| fault("a corpus is a list of cases, or {\"cases\": [...]}".into()))?;
    let (mut cases, mut ids) = (Vec::new(), HashSet::new());
    for (number, entry) in (1..).zip(entries) {
        let case = parse(entry.clone()).map_err(|why| fault(format!("case {number}: {why}")))?;
        // Ids name files, and some file systems ignore case.
        if !ids.insert(case.id.to_lowercase()) {
            return Err(fault(format!("two cases have the id {}", case.id)));
        }
        if split.is_none() || case.split.as_deref() == split {
            cases.push(case);
        }
    }
    if cases.is_empty() {
        return Err(fault(
            split.map_or("it has no cases".into(), |split| format!("no case is in the split {split:?}")),
        ));
    }
    Ok(cases)
}

/// In the short form, a case has a `kind` and the fields of its one bug.
fn parse(mut entry: Value) -> Result<Case, String> {
    match entry.get("kind").and_then(Value::as_str).filter(|_| entry.get("bugs").is_none()) {
        Some("bug") => entry["bugs"] = Value::Array(vec![entry.clone()]),
        Some("clean") => entry["bugs"] = Value::Array(Vec::new()),
        Some(_) => return Err("`kind` is `bug` or `clean`".into()),
        None => {}
    }
    let case = Case::deserialize(entry).map_err(|error| error.to_string())?;
    if !is_name(&case.id) {
        return Err("an `id` is up to 120 letters, digits, `.`, `_` and `-`".into());
    }
    repository_name(&case.repo)?;
    Ok(case)
}

pub fn repository_name(name: &str) -> Result<String, String> {
    let is_valid = name.split_once('/').is_some_and(|(owner, name)| is_name(owner) && is_name(name));
    if is_valid { Ok(name.into()) } else { Err(format!("a repository is named owner/name, not {name:?}")) }
}

fn is_name(name: &str) -> bool {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
    is_plain && name.len() <= 120 && !name.trim_matches('.').is_empty()
}
