//! Facts before opinions: reasons to drop a model's claim. In doubt there is none, and the Critic decides.

use std::sync::LazyLock;

use regex::Regex;
use shadow_code::Codebase;
use shadow_domain::{
    change::Side,
    finding::{Finding, Source},
    github::CiCheck,
    redact::MASK,
    text::{clip, one_line},
};

use crate::{alarm::raw_text, builds, defined, paths};

macro_rules! pattern {
    ($name:ident, $pattern:expr) => {
        static $name: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(concat!("(?xi-u)", $pattern)).expect("the pattern is valid"));
    };
}

// `N` stands for the name that the claim is about; see `shape`.
pattern!(
    UNDEFINED,
    r"(?-i:N) \s (?: (?:module|package|function|class|variable|type|helper|constant) \s )? (?: (?:is|was) \s )?
          (?: (?:used|called|referenced) \s (?:but|without\sbeing) \s )?
          (?: (?:is\s)? (?:not|never) \s (?:defined|declared|imported) | isn't \s (?:defined|declared|imported)
            | undefined | undeclared | (?:without\sbeing\s) (?:defined|imported) )
      | (?:undefined|undeclared|unresolved|unimported) \s
          (?: (?:name|variable|function|identifier|symbol|class|type|reference\sto|constant|helper):? \s )? (?-i:N) \b
      | missing \s import:? \s (?: (?:of|for) \s )? (?:the\s)? (?-i:N) \b | missing \s (?-i:N) \s import"
);
pattern!(
    NO_BUILD,
    r"(?:won't|will\snot|doesn't|does\snot|fails?\sto|cannot|can't|no\slonger) \s (?:compiles?|builds?) \s* (?:$|[:;,.(-]|because|due|since)
      | \b compil(?:e|er|ation) (?:[\s-]time)? \s (?:error|failure|fails) | \b syntax\serror | invalid\ssyntax | breaks\sthe\sbuild"
);
pattern!(
    NO_RELEASE,
    r"(?: \b v[0-9][\w.]* | [0-9]\.[0-9][\w.-]* | \b (?:gpt|claude|gemini|llama)-[\w.:-]+ ) [`'\x22]* \s
          (?: (?:version|release|tag|model) \s )? (?: (?:which|that) \s )?
          (?: (?:does\snot|doesn't|may\snot) \s exist | (?:has\snot|hasn't) \s (?:yet\s)? been \s (?:released|published)
            | is\snot\s(?:yet\s)?released | is\snot\sa\s(?:real|released|published|known|valid)\s(?:[\w.]+\s)?(?:version|release|model) )
          (?:\syet)? \s* (?:$|[.,;:(]|and\b|so\b)
      | (?:non-?existent|unreleased|fictional|made-up) \s (?:[\w./-]+\s){0,2} (?:version|release|model) \b"
);

/// Why a fact refutes a model's finding, if one does. A finding's title is its claim.
pub fn refute(codebase: &Codebase, finding: &Finding, ci: &[CiCheck]) -> Option<String> {
    if finding.source != Source::Model {
        return None;
    }
    let title = one_line(&finding.title).replace('’', "'");
    if is_about_mask(codebase, finding) {
        return Some("it is about the mask that hides a secret from the model, which is not in the file".into());
    }
    // A claim that holds only sometimes is not answered by what is true of the whole file.
    if finding.side == Side::Old || paths::has_word(&title, &CONDITIONS) {
        return None;
    }
    if denies_a_release(&title, finding) {
        return Some(
            "a model cannot know that a version or release does not exist: it may be newer than the model".into(),
        );
    }
    let undefined = undefined_name(&title);
    if let Some(name) = undefined
        && let Some(line) = defined::binding(codebase, finding, name)
    {
        return Some(format!("`{name}` is defined or imported on line {line}"));
    }
    let about_another_language = paths::has_word(&title, &EMBEDDED);
    let unresolved = undefined.is_some() && builds::rejects_unknown_names(&finding.path);
    let check = builds::that_compiled(codebase, &finding.path, ci)?;
    (!about_another_language && (unresolved || NO_BUILD.is_match(&title)))
        .then(|| format!("the CI check \"{}\" compiled this file at this head", clip(&check.name, 80)))
}

const CONDITIONS: [&str; 23] = [
    "if",
    "when",
    "unless",
    "until",
    "before",
    "after",
    "only",
    "some",
    "on",
    "under",
    "runtime",
    "scope",
    "branch",
    "path",
    "possibly",
    "sometimes",
    "older",
    "msrv",
    "minimum",
    "windows",
    "feature",
    "downstream",
    "callers",
];
/// What a compiler takes as plain text.
const EMBEDDED: [&str; 22] = [
    "sql",
    "query",
    "regex",
    "regexp",
    "pattern",
    "template",
    "json",
    "yaml",
    "toml",
    "xml",
    "html",
    "css",
    "shell",
    "script",
    "shader",
    "generated",
    "emitted",
    "string",
    "doctest",
    "example",
    "macro",
    "expression",
];

/// The name that the title says is undefined or not imported.
fn undefined_name(title: &str) -> Option<&str> {
    let lowered = title.to_ascii_lowercase();
    if !["defined", "declared", "import", "unresolved"].iter().any(|word| lowered.contains(word)) {
        return None;
    }
    let is_name = |word: &&str| word.chars().all(|c| c.is_alphanumeric() || "_$".contains(c)) && !word.is_empty();
    let words: Vec<&str> = title.split(' ').collect();
    let mut claimed = words.iter().enumerate().filter_map(|(index, word)| {
        let name = word.trim_matches(|c| "`'\",:;.()".contains(c));
        let shape = [&words[..index], &["N"], &words[index + 1..]].concat().join(" ");
        let is_prose = !word.contains(['`', '\'', '"']) && paths::has_word(name, &NOT_NAMES);
        Some(name).filter(is_name).filter(|_| !is_prose && UNDEFINED.is_match(&shape))
    });
    // With two names in one claim, one may be truly missing.
    claimed.next().filter(|_| claimed.next().is_none() && !paths::has_word(title, &["and", "or", "are"]))
}

const NOT_NAMES: [&str; 32] = [
    "behavior",
    "behaviour",
    "value",
    "result",
    "order",
    "is",
    "was",
    "be",
    "returns",
    "return",
    "name",
    "variable",
    "function",
    "identifier",
    "symbol",
    "class",
    "type",
    "reference",
    "constant",
    "helper",
    "module",
    "package",
    "of",
    "for",
    "the",
    "to",
    "an",
    "a",
    "but",
    "used",
    "called",
    "in",
];

fn denies_a_release(title: &str, finding: &Finding) -> bool {
    let lowered = title.to_ascii_lowercase();
    let on_topic = ["exist", "release", "publish", "version", "model"].iter().any(|word| lowered.contains(word));
    let story = format!("{title} {} {}", finding.failure, finding.hypothesis).to_ascii_lowercase();
    // The repository's own files can show that a version is missing.
    let cites_another_file = finding.evidence.iter().any(|evidence| evidence.path != finding.path);
    let names_a_release = story.as_bytes().windows(3).any(|three| {
        matches!(
            three,
            [b'0'..=b'9', b'.', b'0'..=b'9']
                | [b'@' | b' ', b'v', b'0'..=b'9']
                | [b't' | b'e' | b's', b'-', b'0'..=b'9']
        )
    });
    on_topic && names_a_release && !cites_another_file && NO_RELEASE.is_match(title)
}

fn is_about_mask(codebase: &Codebase, finding: &Finding) -> bool {
    let story = format!("{} {}", finding.failure, finding.hypothesis);
    let blames_the_text = ["placeholder", "literal", "syntax", "invalid", "malformed"];
    let blames_the_mask = finding.title.contains(&MASK[1..])
        || paths::has_word(&finding.title, &["redacted", "redaction"])
            && paths::has_word(&finding.title, &blames_the_text)
        || story.contains(MASK) && paths::has_word(&finding.title, &["placeholder", "syntax", "invalid", "malformed"]);
    let Some(file) = codebase.change().file(&finding.path).filter(|_| blames_the_mask) else { return false };
    let snapshot = codebase.snapshot();
    let (seen, raw) =
        (snapshot.version_text(file, finding.side), raw_text(snapshot, snapshot.version(file, finding.side)));
    let mut lines = (1..).zip(seen.lines().zip(raw.lines()));
    lines.any(|(line, (seen, raw))| finding.lines().contains(&line) && seen != raw)
}
