//! The one redactor. It sits before the model and before every output, and keeps line numbers.

use std::{
    borrow::Cow,
    ops::Range,
    sync::{LazyLock, OnceLock},
};

use aho_corasick::AhoCorasick;
use regex::Regex;

/// How every mask starts.
pub const MASK: &str = "[REDACTED";

/// How many masks `text` holds. A person's own "[REDACTED]" is none.
pub fn count_masks(text: &str) -> usize {
    let names_a_kind = |rest: &&str| RULES.iter().any(|rule| rest.starts_with(&format!(" {}]", rule.kind)));
    text.split(MASK).skip(1).filter(names_a_kind).count()
}

struct Rule {
    kind: &'static str,
    /// The pattern is compiled only once one of these turns up.
    keywords: &'static [&'static str],
    /// Where it has a group, the group is the secret.
    pattern: &'static str,
}

/// A key that starts a word. An escape, as in `\n` or `%3D`, ends the word before it.
macro_rules! word {
    ($key:literal $(, $end:literal)?) => {
        concat!(r"(?:(?-u:\b)|\\[nrt]|%[0-9A-Fa-f]{2})(", $key, ")" $(, $end)?)
    };
}

/// What a language, a comment or a diff puts between the lines of a private key.
macro_rules! gap {
    () => {
        r#"(?:[[:space:]"'`+,.#*>|-]|//|\\[rn]?)"#
    };
}

/// Its body is runs of base64. Code that only names the header, to parse keys, has no such run and stays readable.
#[rustfmt::skip]
const PRIVATE_KEY: &str = concat!(
    r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----",
    "(?:", gap!(), r"*(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*)*", gap!(), "*",
    "([A-Za-z0-9+/=]{32,}(?:", gap!(), "+[A-Za-z0-9+/=]{32,})*",
    // A short last line counts only where the footer follows it.
    "(?:(?:", gap!(), "+[A-Za-z0-9+/=]{1,31}){0,2}", gap!(), "*-----END)?)",
);

const RULES: [Rule; 16] = [
    Rule {
        kind: "AWS access key",
        keywords: &["AKIA", "ASIA", "ABIA", "ACCA"],
        pattern: word!("(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}", r"(?-u:\b)"),
    },
    Rule {
        kind: "AWS secret key",
        keywords: &["secret_access_key", "secretaccesskey", "aws_secret", "secret-access-key"],
        pattern: r#"(?i-u:secret[_-]?access[_-]?key|aws_secret(?:_key)?)["'\\ \t:=>\]]{1,40}([A-Za-z0-9/+]{40})(?:[^A-Za-z0-9/+]|$)"#,
    },
    Rule {
        kind: "GitHub token",
        keywords: &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        pattern: r"ghs_[0-9]+_[A-Za-z0-9._-]{36,}|gh[pousr]_[A-Za-z0-9]{36,}|github_pat_[A-Za-z0-9_]{50,}",
    },
    Rule { kind: "GitLab token", keywords: &["glpat-"], pattern: r"glpat-[A-Za-z0-9_-]{20,}" },
    Rule { kind: "Anthropic key", keywords: &["sk-ant-"], pattern: r"sk-ant-[A-Za-z0-9_-]{24,}" },
    Rule {
        kind: "OpenAI key",
        keywords: &["sk-"],
        pattern: word!(r"sk-(?:(?:proj|svcacct|admin)-[A-Za-z0-9_-]{32,}|[A-Za-z0-9]{32,})"),
    },
    Rule { kind: "Slack token", keywords: &["xox", "xapp-"], pattern: r"(?:xox[abeprs]|xapp)-[0-9][A-Za-z0-9-]{12,}" },
    Rule {
        kind: "Slack webhook",
        keywords: &["hooks.slack.com"],
        pattern: r"hooks\.slack\.com/(?:services|workflows|triggers)/([A-Za-z0-9/_-]{20,})",
    },
    Rule {
        kind: "Stripe key",
        keywords: &["k_live_", "k_test_", "whsec_"],
        pattern: word!(r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{20,}"),
    },
    Rule {
        kind: "Azure key",
        keywords: &["AccountKey=", "SharedAccessKey="],
        pattern: r"(?i-u:AccountKey|SharedAccessKey)=([A-Za-z0-9+/]{40,}={0,2})",
    },
    Rule {
        kind: "Azure client secret",
        keywords: &["Q~"],
        pattern: r"[A-Za-z0-9_~.-]{3}[0-9]Q~[A-Za-z0-9_~.-]{31,34}",
    },
    Rule { kind: "Azure key", keywords: &["JQQJ99"], pattern: r"[A-Za-z0-9]{52}JQQJ99[A-Za-z0-9]{18,30}" },
    Rule { kind: "Google API key", keywords: &["AIza"], pattern: word!(r"AIza[A-Za-z0-9_-]{35}") },
    Rule { kind: "npm token", keywords: &["npm_"], pattern: word!("npm_[A-Za-z0-9]{36}", r"(?-u:\b)") },
    Rule { kind: "private key", keywords: &["PRIVATE KEY"], pattern: PRIVATE_KEY },
    Rule {
        kind: "JWT",
        keywords: &["eyJ"],
        pattern: word!(r"eyJ[A-Za-z0-9_-]{8,}\.eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}"),
    },
];

static PATTERNS: [OnceLock<Regex>; RULES.len()] = [const { OnceLock::new() }; RULES.len()];

/// The searcher for all keywords, and the rule that each belongs to.
static KEYWORDS: LazyLock<(AhoCorasick, Vec<usize>)> = LazyLock::new(|| {
    let by_rule =
        RULES.iter().enumerate().flat_map(|(index, rule)| rule.keywords.iter().map(move |word| (*word, index)));
    let (words, rules): (Vec<&str>, Vec<usize>) = by_rule.unzip();
    (AhoCorasick::builder().ascii_case_insensitive(true).build(words).expect("the keywords are valid"), rules)
});

#[derive(Debug, Clone, PartialEq)]
pub struct Secret {
    pub kind: &'static str,
    pub bytes: Range<usize>,
}

/// The secrets in `text`, in order and not overlapping.
pub fn secrets(text: &str) -> Vec<Secret> {
    let (keywords, rule_of) = &*KEYWORDS;
    let mut hinted = [false; RULES.len()];
    for hit in keywords.find_overlapping_iter(text) {
        hinted[rule_of[hit.pattern()]] = true;
    }
    let mut found = Vec::new();
    for ((rule, pattern), _) in RULES.iter().zip(&PATTERNS).zip(hinted).filter(|(_, hinted)| *hinted) {
        let pattern = pattern.get_or_init(|| Regex::new(rule.pattern).expect("the pattern is valid"));
        let matches = pattern.captures_iter(text).filter_map(|groups| groups.get(1).or(groups.get(0)));
        found.extend(matches.map(|secret| Secret { kind: rule.kind, bytes: secret.range() }));
    }
    found.sort_by_key(|secret| secret.bytes.start);
    found.dedup_by(|next, kept| {
        let overlaps = next.bytes.start < kept.bytes.end;
        if overlaps {
            kept.bytes.end = kept.bytes.end.max(next.bytes.end);
        }
        overlaps
    });
    found
}

pub fn redact(text: &str) -> Cow<'_, str> {
    let found = secrets(text);
    if found.is_empty() {
        return text.into();
    }
    let mut redacted = String::with_capacity(text.len());
    let mut copied = 0;
    for Secret { kind, bytes } in found {
        redacted.push_str(&text[copied..bytes.start]);
        let masks: Vec<String> = text[bytes.clone()].split('\n').map(|_| format!("{MASK} {kind}]")).collect();
        redacted.push_str(&masks.join("\n"));
        copied = bytes.end;
    }
    redacted.push_str(&text[copied..]);
    redacted.into()
}
