//! The one loader: the environment wins over `.shadow.yml`, which wins over the operator's defaults.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Bot, CHECKS, Environment, LENSES, PathPatterns, Settings, environment::VARIABLES, file::Node};
use crate::{
    ErrorKind, Result,
    finding::{SECURITY_LENS, Severity},
    github::Reader,
    text::{clip, decode},
};

pub const FILE_NAMES: [&str; 2] = [".shadow.yml", ".shadow.yaml"];
const MAX_FILE_BYTES: usize = 256 * 1024;
const MAX_NOTICES: usize = 20;

pub struct SettingsFile {
    pub name: &'static str,
    pub text: String,
}

impl SettingsFile {
    pub fn new(name: &'static str, bytes: &[u8]) -> Self {
        Self { name, text: decode(bytes).into_owned() }
    }

    /// `commit` must be the default branch's: a pull request cannot configure its own review.
    pub async fn fetch(github: &dyn Reader, commit: &str) -> Result<Option<Self>> {
        for name in FILE_NAMES {
            if let Some(bytes) = github.file(name, commit).await? {
                return Ok(Some(Self::new(name, &bytes)));
            }
        }
        Ok(None)
    }
}

pub struct Loaded {
    pub settings: Settings,
    /// What was ignored or corrected, and where.
    pub notices: Vec<String>,
}

impl Settings {
    /// Fails with `Input` for a file that cannot be parsed, and with `Operator` for a variable that cannot: a guess
    /// could switch on what its owner switched off.
    pub fn load(environment: &Environment, file: Option<&SettingsFile>) -> Result<Loaded> {
        let mut layers = Layers::new();
        if let Some(defaults) = environment.get("SHADOW_DEFAULTS") {
            layers.add_file("SHADOW_DEFAULTS", defaults).map_err(|why| ErrorKind::Operator.because(why))?;
        }
        if let Some(file) = file {
            layers.add_file(file.name, &file.text).map_err(|why| ErrorKind::Input.because(why))?;
        }
        for &(variable, section, key) in VARIABLES {
            if let Some(value) = environment.get(variable) {
                let invalid = |why| ErrorKind::Operator.because(format!("{variable} is not valid: {why}"));
                layers.set(&[section, key], value.into()).map_err(invalid)?;
            }
        }
        // A cap that no file sets is the operator's, even where that is above the default.
        let capped = |key: &str| layers.written.contains(&format!("caps.{key}"));
        let lowered = (capped("per_run"), capped("per_day"));
        let Layers { merged, mut notices, .. } = layers;
        let mut settings = Self::deserialize(merged).map_err(|error| ErrorKind::Input.because(error))?;
        settings.correct(&mut notices);
        settings.limit_caps(lowered, &mut notices);
        settings.choose_models(environment.profile_prefix());
        notices.truncate(MAX_NOTICES);
        let notices = notices.iter().map(|notice| clip(&crate::redact::redact(notice), 300)).collect();
        Ok(Loaded { settings, notices })
    }

    /// For a file that cannot be parsed, settings with which to say so, and the parser's message.
    pub fn load_or_fall_back(
        environment: &Environment,
        file: Option<&SettingsFile>,
    ) -> Result<(Loaded, Option<String>)> {
        match Self::load(environment, file) {
            Err(error) if error.kind == ErrorKind::Input => {
                let mut loaded = Self::load(environment, None)?;
                // A slip of the keys must not open a gate that the repository had closed.
                let blocks = file.is_some_and(|file| file.text.lines().any(sets_block_on));
                loaded.settings.review.block_on = loaded.settings.review.block_on.or(blocks.then_some(Severity::Low));
                Ok((loaded, Some(error.message)))
            }
            loaded => Ok((loaded?, None)),
        }
    }

    fn correct(&mut self, notices: &mut Vec<String>) {
        let (bot, default) = (&mut self.bot, Bot::default());
        let name_char = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
        if !(1..=40).contains(&bot.name.len()) || !bot.name.chars().all(name_char) || bot.name.contains("--") {
            notices.push("`bot.name` takes letters, digits, `_` and single `-`, up to 40; using `shadow`.".into());
            bot.name = default.name;
        }
        if !(1..=50).contains(&bot.escalate_label.trim().chars().count()) {
            notices.push("`bot.escalate_label` takes 1 to 50 characters; using `needs-human`.".into());
            bot.escalate_label = default.escalate_label;
        }
        for (key, value, default) in [
            ("max_replies", &mut bot.max_replies, default.max_replies),
            ("max_runs_per_hour", &mut bot.max_runs_per_hour, default.max_runs_per_hour),
        ] {
            if *value > 100 {
                notices.push(format!("`bot.{key}` is at most 100; using 100."));
            }
            *value = if *value < 0 { default } else { (*value).min(100) };
        }
        for user in &mut bot.notify_users {
            *user = user.trim_start_matches('@').into();
        }
        let mut keep = |key: &str, list: &mut Vec<String>, why: &str, valid: &dyn Fn(&str) -> bool| {
            let invalid = list.extract_if(.., |entry| !valid(entry));
            notices.extend(invalid.map(|entry| format!("`{key}`: `{entry}` {why}; ignored.")));
        };
        let login = |user: &str| !user.is_empty() && user.chars().all(|c| name_char(c) || c == '/');
        keep("bot.notify_users", &mut bot.notify_users, "is not a login or a team", &login);
        let inside = |dir: &str| !dir.starts_with(['/', '\\']) && !dir.split(['/', '\\']).any(|part| part == "..");
        keep("codebase.src_dir", &mut self.codebase.src_dir, "is outside the repository", &inside);
        keep("codebase.test_dir", &mut self.codebase.test_dir, "is outside the repository", &inside);

        let review = &mut self.review;
        let pattern = |pattern: &str| !pattern.starts_with('!') && PathPatterns::globs(pattern).is_ok();
        keep("review.ignore", &mut review.ignore, "is not a path pattern", &pattern);
        keep("review.only.paths", &mut review.only.paths, "is not a path pattern", &pattern);
        keep("review.skip.paths", &mut review.skip.paths, "is not a path pattern", &pattern);
        let lens = |name: &str| LENSES.contains(&name) || review.custom_lenses.contains_key(name);
        let no_lens = format!("is not one of {}", LENSES.join(", "));
        keep("review.lenses", &mut review.lenses, &no_lens, &lens);
        let no_check = format!("is not one of {}", CHECKS.join(", "));
        keep("review.silence", &mut review.silence.keys().cloned().collect(), &no_check, &|name| {
            CHECKS.contains(&name)
        });
        let mut keep_keys = |key: &str, map: &mut BTreeMap<String, String>, why: &str, valid: &dyn Fn(&str) -> bool| {
            let mut names: Vec<String> = map.keys().cloned().collect();
            keep(key, &mut names, why, valid);
            map.retain(|name, _| names.binary_search(name).is_ok());
        };
        keep_keys("review.instructions", &mut review.instructions, "is not a path pattern", &pattern);
        keep_keys("review.lens_models", &mut review.lens_models, &no_lens, &lens);
        if !self.operator.quality_review {
            review.lenses = vec![SECURITY_LENS.into()];
        } else if review.lenses.is_empty() {
            review.lenses = super::Review::default().lenses;
        }
        if !(1..=10).contains(&review.min_confidence) {
            notices.push("`review.min_confidence` goes from 1 to 10; using 8.".into());
            review.min_confidence = 8;
        }
        review.settle_seconds = review.settle_seconds.min(900);
        self.operator.concurrency = self.operator.concurrency.clamp(1, 40);
    }

    fn limit_caps(&mut self, (run_set, day_set): (bool, bool), notices: &mut Vec<String>) {
        for (key, set, cap, ceiling) in [
            ("per_run", run_set, &mut self.caps.per_run, self.operator.cap_per_run),
            ("per_day", day_set, &mut self.caps.per_day, self.operator.cap_per_day),
        ] {
            if set && *cap > ceiling {
                notices.push(format!("`caps.{key}` cannot be above the operator's cap; using {ceiling}."));
            }
            *cap = if set { cap.min(ceiling) } else { ceiling };
        }
    }

    fn choose_models(&mut self, prefix: &str) {
        let models = &mut self.models;
        let fill = |id: &mut String, default: &str| {
            if id.is_empty() {
                *id = default.into();
            }
        };
        fill(&mut models.issue, &models.reporter);
        fill(&mut models.issue, &format!("{prefix}.anthropic.claude-sonnet-5-5"));
        fill(&mut models.reporter, &format!("{prefix}.anthropic.claude-haiku-5-5"));
        fill(&mut models.investigator, &format!("{prefix}.anthropic.claude-opus-5-5"));
        fill(&mut models.critic, &models.investigator);
    }
}

fn sets_block_on(line: &str) -> bool {
    line.split('#').next().is_some_and(|code| code.contains("block_on"))
}

/// Settings as JSON, changed one key at a time, so that a bad value costs only its own key.
struct Layers {
    defaults: Value,
    merged: Value,
    /// The keys that some layer has set.
    written: Vec<String>,
    notices: Vec<String>,
}

impl Layers {
    fn new() -> Self {
        let defaults = json!(Settings::default());
        Self { merged: defaults.clone(), defaults, written: Vec::new(), notices: Vec::new() }
    }

    fn add_file(&mut self, name: &str, text: &str) -> Result<(), String> {
        if text.len() > MAX_FILE_BYTES {
            return Err(format!("{name} is larger than {} KB", MAX_FILE_BYTES / 1024));
        }
        let root = Node::parse(text).map_err(|why| format!("{name} cannot be parsed: {why}"))?;
        self.add_node(name, &[], 1, root);
        Ok(())
    }

    fn add_node(&mut self, file: &str, path: &[&str], line: u64, node: Node) {
        let section = self.default_at(path).as_object().filter(|keys| !keys.is_empty());
        let keys = section.map(|keys| keys.keys().filter(|key| *key != "operator").cloned().collect::<Vec<_>>());
        match (keys, node) {
            (_, Node::Other(Value::Null)) => {}
            (Some(keys), Node::Map(entries)) => {
                for (key, node) in entries {
                    let (line, path) = (key.referenced.line(), [path, &[key.value.as_str()]].concat());
                    if keys.contains(&key.value) {
                        self.add_node(file, &path, line, node);
                    } else {
                        let nearest = self.nearest(&keys, &key.value);
                        let key = path.join(".");
                        self.notices.push(format!("{file}:{line}: `{key}` is no setting; did you mean `{nearest}`?"));
                    }
                }
            }
            (Some(_), Node::Other(_)) => {
                self.notices.push(format!("{file}:{line}: `{}` is ignored: it holds keys.", path.join(".")));
            }
            (None, node) => {
                if let Err(why) = self.set(path, node.into_value()) {
                    self.notices.push(format!("{file}:{line}: `{}` is ignored: {why}.", path.join(".")));
                }
            }
        }
    }

    /// The section that a misplaced `key` belongs in, or else the one of `siblings` that is spelt most like it.
    fn nearest(&self, siblings: &[String], key: &str) -> String {
        let mut sections = self.defaults.as_object().into_iter().flatten();
        if let Some((section, _)) = sections.find(|(name, keys)| *name != "operator" && keys.get(key).is_some()) {
            return format!("{section}.{key}");
        }
        siblings.iter().min_by_key(|known| strsim::damerau_levenshtein(known, key)).cloned().unwrap_or_default()
    }

    fn default_at(&self, path: &[&str]) -> &Value {
        path.iter().fold(&self.defaults, |value, key| &value[key])
    }

    fn set(&mut self, path: &[&str], value: Value) -> Result<(), String> {
        let value = as_meant(value, self.default_at(path), path);
        let alone = path.iter().rev().fold(value.clone(), |value, key| json!({ *key: value }));
        Settings::deserialize(alone).map_err(|error| error.to_string())?;
        *path.iter().fold(&mut self.merged, |slot, key| &mut slot[key]) = value;
        self.written.push(path.join("."));
        Ok(())
    }
}

/// Reads a value as people type it: `"yes"` for a switch, `"5"` for a number, one entry for a list.
fn as_meant(value: Value, default: &Value, path: &[&str]) -> Value {
    let text = match &value {
        Value::String(text) => text.clone(),
        Value::Number(_) | Value::Bool(_) => value.to_string(),
        Value::Array(items) => return items.iter().map(|item| as_meant(item.clone(), &json!(""), &[])).collect(),
        Value::Object(entries) if path == ["review", "silence"] => {
            return entries.iter().map(|(check, paths)| (check, as_meant(paths.clone(), &json!([]), &[]))).collect();
        }
        _ => return value,
    };
    let lowered = text.trim().to_lowercase();
    match default {
        Value::Bool(_) if ["1", "true", "yes", "on"].contains(&lowered.as_str()) => true.into(),
        Value::Bool(_) if ["0", "false", "no", "off"].contains(&lowered.as_str()) => false.into(),
        Value::Number(_) => lowered.parse().map_or(value, Value::Number),
        Value::Array(_) if path == ["review", "lenses"] => text.split(',').map(str::trim).collect(),
        Value::Array(_) => json!([text]),
        _ if matches!(path, [_, "block_on" | "inline_min_severity" | "oversize"]) => lowered.into(),
        Value::String(_) => text.into(),
        _ => value,
    }
}
