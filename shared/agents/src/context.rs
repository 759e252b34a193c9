//! Parts of an agent's first message. Each is empty when there is nothing to say.

use shadow_domain::{
    dossier::{Dossier, Message, Remark},
    github::Issue,
    settings::PathPatterns,
    text::{clip, envelope, one_line, show_path},
};

const MAX_RULES_CHARS: usize = 16_000;

/// A heading over text.
pub fn section(title: &str, text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("# {title}\n\n{text}") }
}

/// A heading over untrusted text.
pub fn untrusted(title: &str, kind: &str, text: &str) -> String {
    if text.trim().is_empty() { String::new() } else { section(title, &envelope(kind, text)) }
}

pub fn join(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

pub fn setting(dossier: &Dossier) -> String {
    let settings = &dossier.settings;
    let said = |lead: &str, value: &str| {
        if value.is_empty() { String::new() } else { format!(" {lead} {}.", clip(&one_line(value), 60)) }
    };
    format!(
        "Today is {}.{}{}",
        dossier.today,
        said("The project's main language is", &settings.codebase.language),
        said("Write what people will read in", &settings.bot.language)
    )
}

/// They come from the default branch, so they are the maintainers' word and need no envelope.
pub fn rules(dossier: &Dossier, paths: &[&str]) -> String {
    let applying = dossier.rules.iter().filter(|rule| {
        let patterns = PathPatterns::new(&[&rule.applies_to]);
        paths.iter().any(|path| patterns.matches(path))
    });
    let mut rules: Vec<String> = applying
        .map(|rule| format!("## {} (for {})\n\n{}", show_path(&rule.source), rule.applies_to, rule.text))
        .collect();
    // The shortest first, each within an even share of what is left: long files must not crowd out a folder's own.
    let mut by_length: Vec<&mut String> = rules.iter_mut().collect();
    by_length.sort_by_key(|rule| rule.len());
    let mut room = MAX_RULES_CHARS;
    for (left, rule) in (1..=by_length.len()).rev().zip(by_length) {
        *rule = clip(rule, room / left);
        room = room.saturating_sub(rule.chars().count());
    }
    section("The repository's own rules. Apply those that bear on reviewing code", &join(rules))
}

pub fn remarks<'a>(title: &str, remarks: impl Iterator<Item = &'a Remark>) -> String {
    let line = |remark: &Remark| {
        let place = remark.path.as_deref().map(show_path).unwrap_or_default();
        let line = remark.line.map(|line| format!(":{line}")).unwrap_or_default();
        format!("[{}] {place}{line} {}", remark.id, one_line(&remark.text))
    };
    untrusted(title, "remarks", &remarks.take(30).map(line).collect::<Vec<_>>().join("\n"))
}

pub fn story(title: &str, dossier: &Dossier) -> String {
    untrusted(title, "description", &format!("{}\n\n{}", dossier.subject.title, dossier.subject.body))
}

/// One envelope each, so that nobody can write another's message.
pub fn conversation(title: &str, messages: &[Message]) -> String {
    let message = |message: &Message| {
        envelope(if message.from_shadow { "your own earlier comment" } else { "comment" }, &message.text)
    };
    section(title, &join(messages.iter().map(message)))
}

pub fn issue(issue: &Issue) -> String {
    let state = if issue.open { "open" } else { "closed" };
    format!("Issue {} ({state}):\n{}", issue.number, envelope("issue", &format!("{}\n\n{}", issue.title, issue.body)))
}
