//! Answers, closures and head starts on issues.

use std::collections::HashSet;

use super::{Voice, bullets, inert_bullets, paragraphs};
use crate::{finding::Evidence, markdown::inert, settings::Closure, verdict::Answer};

/// The same for every sensitive issue, so that it tells nobody which kind this is.
pub(super) const SENSITIVE_ADVICE: &str =
    " If a credential was posted here, revoke it. Please report vulnerabilities to the maintainers in private.";

impl Voice<'_> {
    pub fn answer(&self, answer: &Answer) -> String {
        paragraphs([
            inert(&answer.text),
            self.places("Sources:", answer),
            "<sub>An automatic answer, checked against the code. It does not speak for the maintainers.</sub>".into(),
        ])
    }

    pub fn closing(&self, closure: Closure, answer: &Answer) -> String {
        paragraphs([
            format!("Closing this as {}.", closure_words(closure, answer)),
            if closure == Closure::Spam { String::new() } else { inert(&answer.text) },
            self.places("Sources:", answer),
            "If that is wrong, say so in a comment or reopen the issue, and a maintainer will be asked to look.".into(),
        ])
    }

    /// Only what code has checked: the model's own account has not been through the Critic.
    pub fn head_start(&self, answer: &Answer, recommended: Option<Closure>) -> String {
        let related: Vec<String> = answer.related.iter().map(|number| format!("#{number}")).collect();
        paragraphs([
            recommended
                .map(|closure| format!("Recommendation: close as {}.", closure_words(closure, answer)))
                .unwrap_or_default(),
            self.places(if recommended.is_some() { "Sources:" } else { "Likely places in the code:" }, answer),
            if related.is_empty() { String::new() } else { format!("Possibly related: {}", related.join(", ")) },
            if answer.missing.is_empty() {
                String::new()
            } else {
                format!("It would help to know:\n\n{}", inert_bullets(&answer.missing))
            },
        ])
    }

    fn places(&self, title: &str, answer: &Answer) -> String {
        let link = |quote: &Evidence| self.link(&quote.path, quote.line, quote.side, (self.head, &self.subject.base));
        let mut seen = HashSet::new();
        let links: Vec<String> = answer.evidence.iter().map(link).filter(|link| seen.insert(link.clone())).collect();
        if links.is_empty() { String::new() } else { format!("{title}\n\n{}", bullets(links)) }
    }
}

fn closure_words(closure: Closure, answer: &Answer) -> String {
    match closure {
        Closure::Spam => "spam".into(),
        Closure::Duplicate => format!("a duplicate of #{}", answer.duplicate_of.unwrap_or_default()),
        Closure::OutOfScope => "out of scope, by the project's own documents".into(),
    }
}
