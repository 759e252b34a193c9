//! The operator's variables. An empty one counts as unset.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::{ErrorKind, Repo, Result};

const MONTHLY_CAP: &str = "SHADOW_CAP_PER_MONTH";
const BY_REPOSITORY: &str = "SHADOW_REPOSITORIES";
/// What can differ by repository without being a setting.
const OTHER_VARIABLES: [&str; 3] = ["KB_S3_KEY", "PROMPT_SM_PREFIX", "SHADOW_DEFAULTS"];

/// Each variable with the setting that it overrides. Where two name one setting, the later wins.
pub(super) const VARIABLES: &[(&str, &str, &str)] = &[
    ("SHADOW_DISABLED", "operator", "disabled"),
    ("DRY_RUN", "bot", "dry_run"),
    ("BOT_AGENT_PIPELINE", "operator", "pipeline"),
    ("BOT_INVESTIGATOR_MAX_TOOL_CALLS", "operator", "investigator_tool_calls"),
    ("BOT_CRITIC_MAX_TOOL_CALLS", "operator", "critic_tool_calls"),
    ("BOT_INVESTIGATOR_MAX_TURNS", "operator", "investigator_turns"),
    ("BOT_CRITIC_MAX_TURNS", "operator", "critic_turns"),
    ("BOT_AGENT_MAX_DIFF_CHARS", "operator", "agent_diff_chars"),
    ("BOT_PIPELINE_WALL_CLOCK_S", "operator", "wall_clock_seconds"),
    ("BOT_REPORTER_MIN_REMAINING_S", "operator", "reporter_min_seconds"),
    ("MAX_FILES", "operator", "max_files"),
    ("BOT_MAX_FILES_FOR_REVIEW", "operator", "max_files"),
    ("BOT_MAX_DIFF_FOR_REVIEW_CHARS", "operator", "max_diff_chars"),
    ("BOT_MAX_RUNS_PER_HOUR", "bot", "max_runs_per_hour"),
    ("BOT_MAX_REPLIES", "bot", "max_replies"),
    ("BEDROCK_MODEL_ID", "models", "investigator"),
    ("BEDROCK_CRITIC_MODEL_ID", "models", "critic"),
    ("BEDROCK_REPORTER_MODEL_ID", "models", "reporter"),
    ("BEDROCK_ISSUE_MODEL_ID", "models", "issue"),
    ("ENABLE_PR_REVIEW", "operator", "quality_review"),
    ("SHADOW_LENSES", "review", "lenses"),
    ("CHUNK_CONCURRENCY", "operator", "concurrency"),
    ("INLINE_MIN_SEVERITY", "review", "inline_min_severity"),
    ("VERIFY", "operator", "verify"),
    ("SHADOW_ARTIFACT_DAYS", "operator", "artifact_days"),
    ("SHADOW_CAP_PER_RUN", "operator", "cap_per_run"),
    ("SHADOW_CAP_PER_DAY", "operator", "cap_per_day"),
    (MONTHLY_CAP, "operator", "cap_per_month"),
    ("SHADOW_UPKEEP", "operator", "upkeep"),
    ("BOT_REQUIRE_GUARDRAIL", "operator", "require_guardrail"),
    ("GUARDRAIL_ID", "operator", "guardrail_id"),
    ("GUARDRAIL_VERSION", "operator", "guardrail_version"),
    ("BOT_GUARDRAIL_SCAN_CODE", "operator", "guardrail_scans_code"),
    ("SHADOW_CLOUDWATCH_DISABLED", "operator", "metrics_disabled"),
];

#[derive(Clone, Default)]
pub struct Environment(BTreeMap<String, String>);

impl Environment {
    pub fn of_process() -> Self {
        std::env::vars_os().map(|(name, value)| (name.display().to_string(), value.display().to_string())).collect()
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.0.insert(name.into(), value.into());
    }

    /// The patterns in `SHADOW_ALLOWED_REPOS`.
    pub fn allowed_repos(&self) -> Vec<String> {
        let list = self.get("SHADOW_ALLOWED_REPOS").unwrap_or_default();
        list.replace(',', " ").split_whitespace().map(String::from).collect()
    }

    pub fn serves(&self, repo: &Repo) -> bool {
        self.allowed_repos().iter().any(|pattern| repo.matches(pattern))
    }

    /// With the variables that `SHADOW_REPOSITORIES` sets for `repo`: those for its owner, then its own.
    pub fn for_repo(&self, repo: &Repo) -> Result<Self> {
        let mut environment = self.clone();
        // `*` sorts before any name.
        for (pattern, variables) in self.by_repository()? {
            for (name, value) in variables {
                let known =
                    OTHER_VARIABLES.contains(&name.as_str()) || VARIABLES.iter().any(|(known, ..)| *known == name);
                if !known || name == MONTHLY_CAP {
                    return Err(ErrorKind::Operator.because(format!("{BY_REPOSITORY} cannot set {name} for {pattern}")));
                }
                if repo.matches(&pattern) {
                    environment.set(&name, &value.as_str().map_or_else(|| value.to_string(), String::from));
                }
            }
        }
        Ok(environment)
    }

    /// Whether the operator has set `variable` for this very repository, by its name.
    pub fn names(&self, repo: &Repo, variable: &str) -> bool {
        let entries = self.by_repository().unwrap_or_default();
        entries
            .iter()
            .any(|(name, variables)| name.eq_ignore_ascii_case(&repo.key()) && variables.contains_key(variable))
    }

    fn by_repository(&self) -> Result<BTreeMap<String, BTreeMap<String, Value>>> {
        let entries: BTreeMap<String, _> =
            serde_saphyr::from_str(self.get(BY_REPOSITORY).unwrap_or("{}")).map_err(|error| {
                ErrorKind::Operator.because(format!("{BY_REPOSITORY} is not valid: {}", error.without_snippet()))
            })?;
        Ok(entries.into_iter().map(|(pattern, variables)| (pattern.to_lowercase(), variables)).collect())
    }

    /// The prefix of the inference profiles that serve this region.
    pub(super) fn profile_prefix(&self) -> &'static str {
        match self.get("AWS_REGION").or(self.get("AWS_DEFAULT_REGION")) {
            Some(region) if region.starts_with("us-") => "us",
            Some(region) if region.starts_with("eu-") => "eu",
            _ => "global",
        }
    }
}

impl<N: Into<String>, V: Into<String>> FromIterator<(N, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }
}
