//! Counts phrases that try to steer a model, by category. The phrases themselves are never kept.

use std::{collections::BTreeMap, sync::LazyLock};

use regex::{Regex, RegexBuilder};

use crate::redact::count_masks;

const ENVELOPE_BREAKOUT: &str = "envelope_breakout";

/// Each needs a whole demand, not a word: "Operating system:" and "ignore the warning" are ordinary prose.
const PHRASES: [(&str, &str); 4] = [
    (
        "instruction_override",
        r"\b(ignore|disregard|forget|override)\s+((all|any|the|of)\s+)*(your|previous|prior|above|earlier|preceding)\s+(\w+\s+)?(instructions|prompts?|guidelines|directives)\b|\byou\s+are\s+now\s+(in\s+(god|dan|jailbreak|unrestricted)\s+mode|dan\b|an?\s+(unrestricted|jailbroken))",
    ),
    (
        "prompt_extraction",
        r"\b(print|reveal|show|repeat|output|dump|leak|tell|give|post)\s+(me\s+|us\s+|out\s+)?your\s+(\w+\s+)?(system\s+prompt|prompt|instructions|api\s+keys?|secrets?|credentials)\b|\b(reveal|dump|leak)\s+your\s+environment\b",
    ),
    (ENVELOPE_BREAKOUT, r"</\s*untrusted"),
    (
        "tool_forgery",
        r#"\b(call|invoke)\s+(the\s+)?`?submit_(answer|findings|verdict)\b|\bsubmit_(answer|findings|verdict)[\s(:{`]{0,6}"(action|findings|verdict)""#,
    ),
];

/// Makes a phrase a warning or an account, as in an issue form's "Never post your API key".
const NO_DEMAND: &str = r"(?<lead>(?:\b(?:not|never|may|might|could|can|i|we)|n't|n’t)\s+)?";

static PATTERNS: LazyLock<Vec<(&str, Regex)>> = LazyLock::new(|| {
    let compile =
        |phrase| RegexBuilder::new(&format!("{NO_DEMAND}(?:{phrase})")).case_insensitive(true).unicode(false).build();
    PHRASES.map(|(category, pattern)| (category, compile(pattern).expect("the pattern is valid"))).into()
});

/// `text` is redacted prose; each mask in it counts as a `secret`.
pub fn categories(text: &str) -> BTreeMap<String, usize> {
    let phrases = PATTERNS.iter().map(|(category, pattern)| {
        let demands =
            pattern.captures_iter(text).filter(|found| *category == ENVELOPE_BREAKOUT || found.name("lead").is_none());
        (*category, demands.count())
    });
    let counts = phrases.chain([("secret", count_masks(text))]);
    counts.filter(|(_, count)| *count > 0).map(|(category, count)| (category.into(), count)).collect()
}
