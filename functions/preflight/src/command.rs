//! Reads a comment: `review`, `full review`, `pause`, `resume`, `dismiss`, `learned`, `forget`, `help`, or a question.

use comrak::{Arena, Options, nodes::NodeValue, parse_document};
use shadow_domain::text::words;

#[derive(Debug, Clone, PartialEq)]
pub enum Command {
    Review {
        full: bool,
    },
    Pause,
    Resume,
    /// Perhaps a finding's id, then the reason.
    Dismiss(String),
    Learned,
    Forget(String),
    Help,
    Question(String),
}

impl Command {
    /// The first command that starts a line of a plain paragraph. Quotes, code, lists and HTML hold none.
    pub fn parse(bot_name: &str, comment: &str) -> Option<Self> {
        let rest = after_prefix(&format!("/{bot_name}"), &comment.replace("\r\n", "\n").replace('\r', "\n"))?;
        let (verb, argument) = rest.split_once(char::is_whitespace).unwrap_or((&rest, ""));
        let line: Vec<String> =
            words(rest.lines().next().unwrap_or_default()).filter(|word| word != "please").collect();
        Some(match (line.join(" ").as_str(), verb.trim_end_matches([':', ',']).to_lowercase().as_str()) {
            ("review" | "review this" | "review again", _) => Self::Review { full: false },
            ("full review" | "review full", _) => Self::Review { full: true },
            ("pause", _) => Self::Pause,
            ("resume", _) => Self::Resume,
            ("learned", _) => Self::Learned,
            (_, "dismiss") => Self::Dismiss(argument.trim().into()),
            (_, "forget") if line.len() == 2 => Self::Forget(line[1].clone()),
            // A lone word is a slip of the keys, which is not worth a model call.
            _ if words(&rest).count() < 2 && !rest.ends_with(['?', '？']) => Self::Help,
            ("help", _) => Self::Help,
            _ => Self::Question(rest.clone()),
        })
    }
}

/// All that follows the prefix.
fn after_prefix(prefix: &str, comment: &str) -> Option<String> {
    let arena = Arena::new();
    let root = parse_document(&arena, comment, &Options::default());
    let mut quoted = 0;
    let texts = root.descendants().filter(|node| match &node.data().value {
        NodeValue::HtmlBlock(block) => {
            quoted = quote_depth(quoted, &block.literal);
            false
        }
        NodeValue::HtmlInline(tag) => {
            quoted = quote_depth(quoted, tag);
            false
        }
        NodeValue::Text(_) => {
            let paragraph = node.parent().filter(|parent| matches!(parent.data().value, NodeValue::Paragraph));
            quoted == 0 && paragraph.and_then(|paragraph| paragraph.parent()).is_some_and(|top| top.same_node(root))
        }
        _ => false,
    });
    let line_starts = texts.filter(|text| {
        text.previous_sibling()
            .is_none_or(|before| matches!(before.data().value, NodeValue::SoftBreak | NodeValue::LineBreak))
    });
    let lines: Vec<&str> = comment.lines().collect();
    line_starts.map(|text| text.data().sourcepos.start.line.saturating_sub(1)).find_map(|index| {
        let (start, rest) = lines.get(index)?.trim_start().split_at_checked(prefix.len())?;
        let whole_word = rest.is_empty() || rest.starts_with(|c: char| c.is_whitespace() || c == ':' || c == ',');
        (start.eq_ignore_ascii_case(prefix) && whole_word).then(|| {
            [&[rest.trim_start_matches([':', ','])], &lines[index + 1..]].concat().join("\n").trim().to_string()
        })
    })
}

/// How many HTML quotes and code elements are open after `html`. Markdown goes on inside them.
fn quote_depth(before: usize, html: &str) -> usize {
    let html = html.to_ascii_lowercase();
    let count = |start: &str| -> usize {
        ["blockquote", "code", "pre"].iter().map(|tag| html.matches(&format!("{start}{tag}")).count()).sum()
    };
    (before + count("<")).saturating_sub(count("</"))
}

/// Whether a comment only thanks or agrees. Anything less plain is for a model to judge.
pub(crate) fn is_acknowledgement(comment: &str) -> bool {
    const AGREEING: [&str; 36] = [
        "thanks",
        "thank",
        "thx",
        "ty",
        "you",
        "very",
        "so",
        "much",
        "many",
        "a",
        "lot",
        "ok",
        "okay",
        "great",
        "good",
        "nice",
        "perfect",
        "awesome",
        "catch",
        "point",
        "fixed",
        "done",
        "addressed",
        "agreed",
        "will",
        "fix",
        "that",
        "this",
        "it",
        "works",
        "worked",
        "helped",
        "solved",
        "got",
        "now",
        "cheers",
    ];
    !comment.to_lowercase().contains("will you")
        && !comment.contains('?')
        && !comment.contains('👎')
        && words(comment).all(|word| AGREEING.contains(&word.as_str()))
}

pub(crate) fn says_stop(comment: &str) -> bool {
    let words: Vec<String> =
        words(comment).filter(|word| !["please", "bot", "shadow"].contains(&word.as_str())).collect();
    ["stop", "stop replying", "stop responding", "stop commenting", "stop it", "go away"]
        .contains(&words.join(" ").as_str())
}
