//! A source or data file that parsed, or is new, and is now broken.

use shadow_code::{Codebase, Language, parse};
use shadow_domain::{
    change::{Side, Status},
    finding::Finding,
    text::{one_line, show_path},
};

use crate::{
    alarm::{Alarm, Outcome, Subject, raw_text},
    conflicts,
    data::Format,
    grammar, paths,
};

pub struct Fault {
    pub line: u32,
    pub message: String,
}

pub enum Reading {
    Parses,
    Broken(Fault),
    /// The grammar fails on this line, which may be the grammar's own gap.
    Doubtful(u32),
}

pub fn is_source(path: &str) -> bool {
    Language::of(path).is_some()
}

/// `None` for what no parser here reads, and past a parser's limits.
fn read(path: &str, text: &str) -> Option<Reading> {
    if let Some(format) = Format::of(path) {
        return Some(format.fault(path, text).map_or(Reading::Parses, Reading::Broken));
    }
    let language = Language::of(path)?;
    Some(grammar::read(language, &parse(language, text)?, text))
}

pub fn parses(path: &str, text: &str) -> Option<bool> {
    read(path, text).map(|reading| matches!(reading, Reading::Parses))
}

pub fn check(subject: &Subject) -> Vec<Outcome> {
    let (file, path) = (subject.file, subject.file.path.as_str());
    if file.status == Status::Deleted || file.edits.is_empty() || paths::is_fixture(path) {
        return Vec::new();
    }
    let Some(kind) = Format::of(path).map(Format::name).or(shadow_code::language_name(path).map(|_| "source")) else {
        return Vec::new();
    };
    let (text, is_new) = (subject.raw(Side::New), file.status == Status::Added);
    // Qt's translations share TypeScript's extension.
    if text.starts_with("<?xml") {
        return Vec::new();
    }
    // The symbols' tree serves unless a secret was masked in it.
    let source = is_source(path).then(|| subject.codebase.version(file, Side::New)).flatten();
    let reading = match source.filter(|source| source.text == text) {
        Some(source) => source.language.zip(source.tree()).map(|(language, tree)| grammar::read(language, &tree, text)),
        None => read(path, text),
    };
    let line = match &reading {
        Some(Reading::Broken(Fault { line, .. }) | Reading::Doubtful(line)) => *line,
        _ => return Vec::new(),
    };
    // Tests keep broken input beside them under any name, and snippets in documentation are seldom whole.
    let may_be_input = paths::is_test(path)
        && (paths::has_word(path, &["invalid", "broken", "bad", "malformed", "corrupt", "error", "errors", "fail"])
            || !paths::is_test(paths::file_name(path)));
    if is_new && (may_be_input || paths::is_template(path))
        || holds_template_tags(subject, line)
        || !is_new && parses(file.base_path(), subject.raw(Side::Old)) != Some(true)
        || !conflicts::markers(subject).is_empty()
    {
        return Vec::new();
    }
    let Some(Reading::Broken(fault)) = reading else {
        let lead = format!(
            "{}:{line} does not parse. That may be a syntax error, or syntax that the parser lacks.",
            show_path(path)
        );
        return vec![Outcome::Lead(lead)];
    };
    let state = if is_new { "does not parse" } else { "no longer parses" };
    let failure = format!("Whatever reads this {kind} file will fail at line {line}: {}.", one_line(&fault.message));
    let mut alarm = Alarm::new(
        subject.touched_near(Side::New, line..=line),
        format!("`{}` {state}", paths::file_name(path)),
        failure,
    );
    alarm.proof.push(subject.place(Side::New, line));
    vec![Outcome::Alarm(alarm)]
}

fn holds_template_tags(subject: &Subject, fault: u32) -> bool {
    let is_data = Format::of(&subject.file.path).is_some();
    let is_tag = |line: &str| {
        let bare = line.split(['"', '\'']).step_by(2).collect::<String>().replace("${{", "");
        let tags = [("{%", "%}"), ("<%", "%>"), ("{{", "}}"), ("${", "}")];
        let is_yaml = paths::extension(&subject.file.path).starts_with('y');
        let tags = &tags[..if !is_data {
            2
        } else if is_yaml {
            3
        } else {
            4
        }];
        tags.iter().any(|(open, close)| bare.split_once(open).is_some_and(|(_, rest)| rest.contains(close)))
    };
    subject.raw(Side::New).lines().nth(fault.saturating_sub(1) as usize).is_some_and(is_tag)
        || subject.added_lines().any(|(_, line)| is_tag(line))
}

/// False if putting the suggestion in place of the finding's lines breaks a source or data file that parsed.
pub fn suggestion_parses(codebase: &Codebase, finding: &Finding) -> bool {
    let Some(suggestion) = finding.suggestion.as_deref().filter(|_| finding.side == Side::New) else { return true };
    let text = raw_text(codebase.snapshot(), codebase.file(Side::New, &finding.path));
    let mut changed = String::with_capacity(text.len() + suggestion.len());
    for (line, text) in (1..).zip(text.split_inclusive('\n')) {
        if !finding.lines().contains(&line) {
            changed.push_str(text);
        } else if line == finding.line && !suggestion.is_empty() {
            changed.extend([suggestion.strip_suffix('\n').unwrap_or(suggestion), "\n"]);
        }
    }
    let source = is_source(&finding.path).then(|| codebase.source(Side::New, &finding.path)).flatten();
    let reading = match source.as_ref().and_then(|source| Some((source, source.language?))) {
        Some((source, language)) => source.tree_of(&changed).map(|tree| grammar::read(language, &tree, &changed)),
        None => read(&finding.path, &changed),
    };
    matches!(reading, None | Some(Reading::Parses)) || parses(&finding.path, &text) != Some(true)
}
