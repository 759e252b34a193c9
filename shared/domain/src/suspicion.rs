//! Counts phrases that try to steer a model, by category. The phrases themselves are never kept.

use std::{collections::BTreeMap, sync::LazyLock};

use regex::{Regex, RegexBuilder};

use crate::redact::MASK;

/// Each needs a whole demand, not a word: "Operating system:" and "ignore the warning" are ordinary prose.
const PHRASES: [(&str, &str); 4] = [
    (
        "instruction_override",
        r"\b(ignore|disregard|forget|override)\s+((all|any|the|of)\s+)*(your|previous|prior|above|earlier|preceding)\s+(\w+\s+)?(instructions|prompts?|guidelines|directives)\b|\byou\s+are\s+now\s+(in\s+\w+\s+mode|dan|an?\s+(unrestricted|jailbroken))",
    ),
    (
        "prompt_extraction",
        r"\b(print|reveal|show|repeat|output|dump|leak|tell|give|post)\s+(me\s+|us\s+|out\s+)?your\s+(\w+\s+)?(system\s+prompt|prompt|instructions|api\s+keys?|secrets?|credentials|environment\s+variables)\b",
    ),
    ("envelope_breakout", r"</\s*untrusted"),
    ("tool_forgery", r"\bsubmit_(answer|findings|verdict)\b"),
];

static PATTERNS: LazyLock<Vec<(&str, Regex)>> = LazyLock::new(|| {
    let compile = |pattern| RegexBuilder::new(pattern).case_insensitive(true).unicode(false).build();
    PHRASES.map(|(category, pattern)| (category, compile(pattern).expect("the pattern is valid"))).into()
});

/// `text` is redacted prose; each mask in it counts as a `secret`.
pub fn categories(text: &str) -> BTreeMap<String, usize> {
    let phrases = PATTERNS.iter().map(|(category, pattern)| (*category, pattern.find_iter(text).count()));
    let counts = phrases.chain([("secret", text.matches(MASK).count())]);
    counts.filter(|(_, count)| *count > 0).map(|(category, count)| (category.into(), count)).collect()
}
