//! Everything that Shadow says on GitHub and in Slack. Untrusted text gets in only through [`crate::markdown`].

mod check;
mod finding;
mod issue;
mod reply;
mod summary;

pub use check::MERGE_QUEUE;
pub use summary::{MAX_SUMMARY_CHARS, STATE_BLOCK};

use crate::{
    budget::Cap,
    dossier::{Escalation, Subject},
    github::Comment,
    markdown::{block, inert_line},
    settings::Settings,
    text,
};

/// Who speaks, and about what.
#[derive(Clone, Copy)]
pub struct Voice<'a> {
    pub settings: &'a Settings,
    pub subject: &'a Subject,
    pub head: &'a str,
}

impl Voice<'_> {
    /// The first line of a comment, by which Shadow knows it again.
    pub fn marker(&self, what: &str) -> String {
        format!("<!-- {}:{what} -->", self.settings.bot.name)
    }

    /// What the marker says, if `comment` is Shadow's: both its author and its first line must say so.
    pub fn marked<'c>(&self, comment: &'c Comment, actor: &str) -> Option<&'c str> {
        let marker = comment.body.lines().next().filter(|_| comment.author.login.eq_ignore_ascii_case(actor))?;
        marker
            .strip_prefix("<!-- ")?
            .strip_prefix(self.settings.bot.name.as_str())?
            .strip_prefix(':')?
            .strip_suffix(" -->")
    }

    /// A whole comment.
    pub fn comment(&self, marker: &str, text: &str) -> String {
        let footer = match self.settings.bot.attribution.as_str() {
            "" => String::new(),
            // The repository's own words, from its default branch, so links in them may stay.
            attribution => {
                format!("\n\n<sub>{}</sub>", text::clip(&text::one_line(attribution), 300).replace('<', "&lt;"))
            }
        };
        format!("{}\n{text}{footer}", self.marker(marker))
    }

    /// `bot.name` with a capital, which also names the check.
    pub fn name(&self) -> String {
        let (first, rest) = self.settings.bot.name.split_at(1);
        first.to_uppercase() + rest
    }

    pub fn command(&self, words: &str) -> String {
        format!("`/{} {words}`", self.settings.bot.name)
    }

    /// A whole comment, for the command in comment `id` of an issue.
    pub fn command_failed(&self, id: u64) -> String {
        self.comment(&format!("failed:{id}"), "The run failed, so the command could not be carried out. Send it again.")
    }

    pub fn escalation(&self, escalation: &Escalation) -> String {
        let (code, why) = escalation.explain();
        let advice = match escalation {
            Escalation::Sensitive => issue::SENSITIVE_ADVICE.into(),
            Escalation::RateLimited if self.subject.kind == crate::dossier::SubjectKind::Issue => String::new(),
            Escalation::RateLimited => format!(" Ask again later with {}.", self.command("review")),
            Escalation::BrokenSettings(message) => format!("\n\n{}", block(message)),
            _ => String::new(),
        };
        format!("**A maintainer needs to look** (`{code}`): {why}.{advice}")
    }

    pub fn slack(&self, escalation: &Escalation, labels: &[String]) -> String {
        let Subject { url, title, .. } = self.subject;
        let title = match escalation {
            Escalation::Sensitive => "(title withheld)".into(),
            _ => text::slack(&text::clip(title, 200)),
        };
        let (code, why) = escalation.explain();
        format!("{title} [{}]: {why} ({code}). <{url}>", text::slack(&text::clip(&labels.join(", "), 300)))
    }
}

impl Escalation {
    /// A stable code, and the reason in words.
    pub fn explain(&self) -> (&'static str, &'static str) {
        match self {
            Self::RateLimited => ("rate_limited", "the hourly limit of runs was reached, so this run reviewed nothing"),
            Self::PipelineDisabled => ("pipeline_disabled", "automatic review is switched off"),
            Self::PromptLoadFailed => ("prompt_load_failed", "a custom prompt could not be loaded, so no model looked"),
            Self::NoGuardrail => ("no_guardrail", "no guardrail is set up, so no model looked"),
            Self::SpendingCap(Cap::Run) => ("spending_cap", "the spending cap for one run is zero, so no model looked"),
            Self::SpendingCap(Cap::Reserved) => {
                ("spending_cap", "other runs hold what is left under a spending cap, so no model looked")
            }
            Self::SpendingCap(Cap::Day) => ("spending_cap", "a daily spending cap was reached, so no model looked"),
            Self::SpendingCap(Cap::Month) => ("spending_cap", "a monthly spending cap was reached, so no model looked"),
            Self::Oversize => ("oversize", "the change is too large to be reviewed in full"),
            Self::BrokenSettings(_) => ("broken_settings", "the settings file cannot be read, so nothing was done"),
            Self::TooManyReplies => ("too_many_replies", "the limit of automatic replies was reached"),
            Self::Contested => ("contested", "a person disagrees with how this was handled"),
            Self::Sensitive => ("sensitive", "this is not something to handle automatically"),
            Self::Undecided => ("undecided", "the code alone does not settle this"),
            Self::Failed => ("failed", "the automatic run failed"),
        }
    }
}

fn mentions(logins: &[String]) -> String {
    logins.iter().map(|login| format!("@{login}")).collect::<Vec<_>>().join(" ")
}

fn details(title: &str, body: &str) -> String {
    format!("<details>\n<summary>{title}</summary>\n\n{body}\n\n</details>")
}

fn bullets(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n")
}

fn inert_bullets(items: &[String]) -> String {
    bullets(items.iter().map(|item| inert_line(item)))
}

/// The parts that have any text, as paragraphs.
fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}
