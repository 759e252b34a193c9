//! A GitHub Actions step that pastes an outsider's text into a script.

use std::{collections::HashSet, ops::Range, sync::LazyLock};

use regex::Regex;
use serde_saphyr::granit_parser::{Event, Parser};
use shadow_domain::change::Side;

use crate::{
    alarm::{Outcome, Subject, keep_new, line_finder},
    paths,
};

/// Contexts whose text an outsider chooses, with every index written as `.*`.
static UNTRUSTED: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?xi-u) \b github \. (?: head_ref | event \. (?:
          (?:issue|pull_request|discussion) \. (?:title|body)
        | (?:comment|review|review_comment|answer) \. body
        | changes \. (?:title|body) \. from
        | pull_request \. head \. (?: ref | label | repo \. (?:default_branch|description|homepage) )
        | (?: commits \. \* | (?:workflow_run\.)? head_commit ) \. (?: message | (?:author|committer) \. (?:name|email) )
        | pages \. \* \. (?:page_name|title)
        | workflow_run \. (?: head_branch | display_title | head_repository \. description | pull_requests \. \* \. head \. ref )
    )) \b | tojson\( \s* github (?: \.event (?: \. (?:issue|pull_request|discussion|comment|review|commits|head_commit) )? )? \s* \)";
    Regex::new(pattern).expect("the pattern is valid")
});

/// Parts of an expression whose value is not the text: comparisons, tests, conditions and literals.
static HARMLESS: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?xi-u) (?:contains|startswith|endswith) \( (?: (?u:[^()]) | \( (?u:[^()])* \) )* \)
        | [\w.*'-]+ \s* [!=]= \s* [\w.*'-]+ | ! \s* [\w.*-]+ | [\w.*-]+ \s* &&";
    Regex::new(pattern).expect("the pattern is valid")
});

pub fn check(subject: &Subject) -> Vec<Outcome> {
    let path = &subject.file.path;
    let is_workflow = path.strip_prefix(".github/workflows/").is_some_and(|name| !name.contains('/'));
    let is_action = paths::file_name(path).starts_with("action.") && !paths::is_fixture(path);
    if !(is_workflow || is_action) || !["yml", "yaml"].contains(&paths::extension(path)) {
        return Vec::new();
    }
    let mut found = injections(subject.raw(Side::New));
    if found.is_empty() {
        return Vec::new();
    }
    let old = injections(subject.raw(Side::Old));
    keep_new(&mut found, old, |(_, context)| context, |(line, _)| subject.file.touches(Side::New, *line));
    let Some((_, context)) = found.first() else { return Vec::new() };
    let failure = format!(
        "`{context}` holds text that an outsider can choose, and it is pasted into the script before the script runs, \
         so it can run commands with this job's token and secrets. Pass it through `env:` and use the quoted variable."
    );
    let lines: Vec<u32> = found.iter().map(|(line, _)| *line).collect();
    subject.alarm_on(&lines, "Untrusted event text is pasted into a script", failure).into_iter().collect()
}

/// The line and the context of each.
fn injections(text: &str) -> Vec<(u32, String)> {
    if !text.contains("${{") {
        return Vec::new();
    }
    let (values, line_at) = (values(text), line_finder(text));
    let pasted = |bytes: &Range<usize>| expressions(text, bytes.clone());
    let (mut tainted, mut clean) = (HashSet::new(), HashSet::new());
    for (keys, bytes) in &values {
        if let [.., env, name] = &keys[..]
            && env == "env"
        {
            let untrusted = pasted(bytes).iter().any(|(_, expression)| untrusted(expression).is_some());
            if untrusted { &mut tainted } else { &mut clean }.insert(format!("env.{name}"));
        }
    }
    let is_script = |keys: &[String]| match keys {
        [.., steps, _, run] if steps == "steps" => run == "run",
        [.., steps, _, with, script] => steps == "steps" && with == "with" && script == "script",
        _ => false,
    };
    let scripts = values.iter().filter(|(keys, _)| is_script(keys)).flat_map(|(_, bytes)| pasted(bytes));
    let injected = scripts.filter_map(|(offset, expression)| {
        let through_env = (tainted.contains(expression) && !clean.contains(expression)).then(|| expression.into());
        Some((line_at(offset), through_env.or_else(|| untrusted(expression))?))
    });
    injected.collect()
}

/// What stands inside each `${{ }}`, and where.
fn expressions(text: &str, bytes: Range<usize>) -> Vec<(usize, &str)> {
    let (mut found, mut rest) = (Vec::new(), text.get(bytes.clone()).unwrap_or_default());
    while let Some((expression, after)) = rest.split_once("${{").and_then(|(_, inside)| inside.split_once("}}")) {
        found.push((bytes.end - after.len() - expression.len() - 2, expression.trim()));
        rest = after;
    }
    found
}

fn untrusted(expression: &str) -> Option<String> {
    if !expression.to_ascii_lowercase().contains("github") {
        return None;
    }
    let dotted = expression.replace("['", ".").replace("']", "");
    let without_literals = dotted.split('\'').step_by(2).collect::<Vec<_>>().join("''");
    let plain = without_literals.split(['[', ']']).step_by(2).collect::<Vec<_>>().join(".*");
    UNTRUSTED.find(&plain)?;
    UNTRUSTED.find(&HARMLESS.replace_all(&plain, " ")).map(|context| context.as_str().into())
}

/// Each scalar value that holds an expression, with the keys that lead to it. An item of a list has an empty key.
fn values(text: &str) -> Vec<(Vec<String>, Range<usize>)> {
    struct Level {
        is_mapping: bool,
        key: Option<String>,
    }
    let (mut levels, mut values) = (Vec::<Level>::new(), Vec::new());
    for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
        match &event {
            Event::MappingStart { .. } | Event::SequenceStart { .. } => {
                levels.push(Level { is_mapping: matches!(event, Event::MappingStart { .. }), key: None });
                continue;
            }
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => drop(levels.pop()),
            Event::Scalar { value, .. } => match levels.last_mut() {
                Some(Level { is_mapping: true, key: key @ None }) => {
                    *key = Some(value.to_string());
                    continue;
                }
                _ if value.contains("${{") => {
                    let keys = levels.iter().map(|level| level.key.clone().unwrap_or_default());
                    values.extend(span.byte_range().map(|bytes| (keys.collect(), bytes)));
                }
                _ => {}
            },
            Event::Alias { .. } => {}
            _ => continue,
        }
        if let Some(level) = levels.last_mut() {
            level.key = None;
        }
    }
    values
}
