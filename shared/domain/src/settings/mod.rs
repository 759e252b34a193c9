//! Every setting. The doc comments here are the descriptions in the published JSON Schema.

mod environment;
mod file;
mod load;

use std::{collections::BTreeMap, time::Duration};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use environment::Environment;
pub use load::{FILE_NAMES, Loaded, SettingsFile};

use crate::finding::{SECURITY_LENS, Severity};

pub const LENSES: [&str; 6] = ["correctness", SECURITY_LENS, "performance", "design", "tests", "accessibility"];
/// The built-in checks, by the names that `review.silence` takes.
pub const CHECKS: [&str; 9] = [
    "leaked-secret",
    "conflict-marker",
    "bidi-character",
    "workflow-injection",
    "ungated-tool",
    "broken-syntax",
    "removed-definition",
    "changed-signature",
    "duplicate-definition",
];

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub codebase: Codebase,
    pub bot: Bot,
    pub models: Models,
    pub review: Review,
    pub issues: Issues,
    pub caps: Caps,
    /// Only the environment sets these.
    #[schemars(skip)]
    pub operator: Operator,
}

/// Spending caps in US dollars. A repository can lower the operator's, never raise them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Caps {
    pub per_run: f64,
    /// For this repository, in a UTC day.
    pub per_day: f64,
}

impl Default for Caps {
    fn default() -> Self {
        Self { per_run: 3.0, per_day: 15.0 }
    }
}

impl Settings {
    /// One model for every agent.
    pub fn use_model(&mut self, id: &str) {
        self.models = Models { investigator: id.into(), critic: id.into(), reporter: id.into(), issue: id.into() };
        self.review.lens_models.clear();
    }
}

/// Hints that rank tool results and inform the prompts. They never hide a changed file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Codebase {
    pub src_dir: Vec<String>,
    pub test_dir: Vec<String>,
    pub file_ext: Vec<String>,
    pub language: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Bot {
    /// Used in markers, commands and the check's name. Letters, digits, `-` and `_`.
    pub name: String,
    /// A one-line footer.
    pub attribution: String,
    pub escalate_label: String,
    /// Escalate by label alone, without a comment.
    pub escalate_silently: bool,
    /// Replies per issue or pull request, from 0 to 100. Past it, Shadow escalates once.
    pub max_replies: i64,
    /// Runs per item in a rolling hour, from 0 (no limit) to 100.
    pub max_runs_per_hour: i64,
    /// The human language of findings and answers.
    pub language: String,
    /// Logins or teams to mention on a high or critical finding, and on a failed run.
    pub notify_users: Vec<String>,
    /// Store the plan and post nothing.
    pub dry_run: bool,
}

impl Default for Bot {
    fn default() -> Self {
        Self {
            name: "shadow".into(),
            attribution: String::new(),
            escalate_label: "needs-human".into(),
            escalate_silently: false,
            max_replies: 2,
            max_runs_per_hour: 20,
            language: String::new(),
            notify_users: Vec::new(),
            dry_run: false,
        }
    }
}

/// Model ids. The loader fills in those left empty.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Models {
    pub investigator: String,
    /// Follows `investigator` unless set.
    pub critic: String,
    pub reporter: String,
    /// Triage, answers and follow-ups. Follows `reporter` when only that is set.
    pub issue: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Review {
    /// Whether Shadow works on pull requests at all.
    pub enabled: bool,
    /// Any of correctness, security, performance, design, tests, accessibility and the names in `custom_lenses`.
    pub lenses: Vec<String>,
    /// Your own lenses: a name and a few lines of prompt. Name one in `lenses` to use it.
    pub custom_lenses: BTreeMap<String, String>,
    /// A model of its own for a lens.
    pub lens_models: BTreeMap<String, String>,
    /// Paths that no model or check looks at, in the manner of `.gitignore`.
    pub ignore: Vec<String>,
    /// Instructions for the reviewer, by path pattern.
    pub instructions: BTreeMap<String, String>,
    /// Path patterns in which a built-in check is silent, by the check's name.
    pub silence: BTreeMap<String, Vec<String>>,
    /// The confidence, from 1 to 10, with which the Critic must uphold a finding.
    pub min_confidence: u8,
    /// Inline comments in one review. The rest go to the summary.
    pub max_inline: u32,
    /// Lower findings go to the summary only.
    pub inline_min_severity: Severity,
    /// The check fails on an open finding of this severity or higher, and on a failed review.
    pub block_on: Option<Severity>,
    /// Post no inline comments.
    pub summary_only: bool,
    /// Post no summary for a clean review.
    pub quiet_when_clean: bool,
    /// Review a pull request once, and after that only on command.
    pub once: bool,
    /// Review drafts too.
    pub drafts: bool,
    /// How long to wait after a push for further ones, up to 900.
    pub settle_seconds: u32,
    /// What to do with a change past the size caps.
    pub oversize: Oversize,
    /// Review only pull requests that match every list given here.
    pub only: Selection,
    /// Skip pull requests that match any list given here.
    pub skip: Selection,
}

impl Default for Review {
    fn default() -> Self {
        let dependency_bots = ["dependabot[bot]", "renovate[bot]", "pre-commit-ci[bot]", "depfu[bot]", "snyk-bot"];
        Self {
            enabled: true,
            lenses: vec!["correctness".into(), SECURITY_LENS.into()],
            custom_lenses: BTreeMap::new(),
            lens_models: BTreeMap::new(),
            ignore: Vec::new(),
            instructions: BTreeMap::new(),
            silence: BTreeMap::new(),
            min_confidence: 8,
            max_inline: 50,
            inline_min_severity: Severity::Low,
            block_on: None,
            summary_only: false,
            quiet_when_clean: false,
            once: false,
            drafts: false,
            settle_seconds: 30,
            oversize: Oversize::Review,
            only: Selection::default(),
            skip: Selection { authors: dependency_bots.map(String::from).into(), ..Selection::default() },
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Oversize {
    /// Review the riskiest part, list the rest, and escalate.
    Review,
    /// Escalate with no model call.
    Escalate,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Selection {
    pub labels: Vec<String>,
    pub authors: Vec<String>,
    /// Text that the title holds, in any letter case.
    pub titles: Vec<String>,
    /// Patterns such as `release/*`.
    pub base_branches: Vec<String>,
    /// Under `only`, some changed file must match; under `skip`, all of them.
    pub paths: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Issues {
    /// Whether Shadow triages new issues.
    pub enabled: bool,
    /// Whether Shadow answers follow-ups on issues that it answered.
    pub followups: bool,
    /// The closures that Shadow may make. For the others it escalates with its recommendation.
    pub close: Vec<Closure>,
    /// Patterns for the repository's labels that Shadow may apply.
    pub labels: Vec<String>,
}

impl Default for Issues {
    fn default() -> Self {
        let labels = ["bug", "enhancement", "question", "documentation"].map(String::from).into();
        Self { enabled: true, followups: true, close: vec![Closure::Spam], labels }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Closure {
    Spam,
    Duplicate,
    OutOfScope,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Operator {
    pub disabled: bool,
    pub pipeline: bool,
    /// Off: only the security lens runs.
    pub quality_review: bool,
    pub verify: bool,
    pub investigator_tool_calls: u32,
    pub investigator_turns: u32,
    pub critic_tool_calls: u32,
    pub critic_turns: u32,
    pub agent_diff_chars: usize,
    pub wall_clock_seconds: u64,
    pub reporter_min_seconds: u64,
    pub max_files: usize,
    pub max_diff_chars: usize,
    pub concurrency: u32,
    pub artifact_days: u64,
    pub cap_per_run: f64,
    pub cap_per_day: f64,
    pub cap_per_month: f64,
    /// Whether an upkeep function runs stopped work again.
    pub upkeep: bool,
    pub require_guardrail: bool,
    pub guardrail_id: String,
    pub guardrail_version: String,
    pub guardrail_scans_code: bool,
    pub metrics_disabled: bool,
}

impl Default for Operator {
    fn default() -> Self {
        Self {
            disabled: false,
            pipeline: true,
            quality_review: true,
            verify: true,
            investigator_tool_calls: 10,
            investigator_turns: 15,
            critic_tool_calls: 8,
            critic_turns: 10,
            agent_diff_chars: 200_000,
            wall_clock_seconds: 480,
            reporter_min_seconds: 60,
            max_files: 80,
            max_diff_chars: 400_000,
            concurrency: 4,
            artifact_days: 30,
            cap_per_run: Caps::default().per_run,
            cap_per_day: Caps::default().per_day,
            cap_per_month: 100.0,
            upkeep: false,
            require_guardrail: true,
            guardrail_id: String::new(),
            guardrail_version: "DRAFT".into(),
            guardrail_scans_code: false,
            metrics_disabled: false,
        }
    }
}

impl Operator {
    pub fn retention(&self) -> Duration {
        Duration::from_secs(self.artifact_days * 86_400)
    }
}

/// Patterns in the manner of `.gitignore`: one without a slash matches at any depth, and a folder covers all in it.
pub struct PathPatterns(GlobSet);

impl PathPatterns {
    /// A pattern that is not valid matches nothing; the loader has given a notice for it.
    pub fn new(patterns: &[impl AsRef<str>]) -> Self {
        let mut set = GlobSetBuilder::new();
        for glob in patterns.iter().filter_map(|pattern| Self::globs(pattern.as_ref()).ok()).flatten() {
            set.add(glob);
        }
        Self(set.build().unwrap_or_default())
    }

    /// The pattern that matches `path` itself.
    pub fn literal(path: &str) -> String {
        globset::escape(path)
    }

    pub fn matches(&self, path: &str) -> bool {
        self.0.is_match(path)
    }

    fn globs(pattern: &str) -> Result<[globset::Glob; 2], globset::Error> {
        let pattern = pattern.trim_end_matches('/');
        let depth = if pattern.contains('/') { "" } else { "**/" };
        let pattern = pattern.trim_start_matches("./").trim_start_matches('/');
        let glob =
            |inside: &str| GlobBuilder::new(&format!("{depth}{pattern}{inside}")).literal_separator(true).build();
        Ok([glob("")?, glob("/**")?])
    }
}
