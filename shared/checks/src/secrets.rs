//! A credential that the change adds.

use std::collections::{BTreeMap, HashSet};

use shadow_domain::{change::Side, redact::secrets};

use crate::{
    alarm::{Outcome, Subject, line_finder, raw_text},
    paths,
};

/// Parts of the keys that vendors publish: Azure's two emulators, Stripe's documentation, and jwt.io's subject.
const PUBLISHED: [&str; 4] = ["Eby8vdM02xNOcqFl", "C2y6yDjf5/R+ob0N", "4eC39HqLyjWDarjt", "eyJzdWIiOiIxMjM0NTY3ODkw"];
const PLACEHOLDERS: [&str; 16] = [
    "example",
    "sample",
    "placeholder",
    "dummy",
    "fake",
    "your",
    "changeme",
    "redacted",
    "replace",
    "notreal",
    "xxxx",
    "000000",
    "1234567",
    "abcdefg",
    "testtest",
    "secret",
];
/// Random text has more different characters than this.
const MIN_VARIETY: usize = 8;

pub fn check(subject: &Subject) -> Vec<Outcome> {
    if subject.file.edits.is_empty() || paths::is_fixture(&subject.file.path) {
        return Vec::new();
    }
    let text = subject.raw(Side::New);
    let mut found = secrets(text);
    found.retain(|secret| is_live(subject, secret.kind, &text[secret.bytes.clone()], &text[..secret.bytes.start]));
    if found.is_empty() {
        return Vec::new();
    }
    let (line_at, known) = (line_finder(text), subject.program.known_secrets.get_or_init(|| known_before(subject)));
    let mut lines_by_kind: BTreeMap<&str, Vec<u32>> = BTreeMap::new();
    for secret in found.iter().filter(|secret| !known.contains(&essence(&text[secret.bytes.clone()]))) {
        let mut lines = line_at(secret.bytes.start)..=line_at(secret.bytes.end - 1);
        lines_by_kind.entry(secret.kind).or_default().extend(lines.find(|line| subject.file.touches(Side::New, *line)));
    }
    // The two halves of one AWS credential are one leak.
    if let Some(lines) = lines_by_kind.get("AWS access key").and(lines_by_kind.get("AWS secret key")).cloned() {
        lines_by_kind.remove("AWS secret key");
        lines_by_kind.entry("AWS access key").or_default().extend(lines);
    }
    let alarm = |(kind, lines): (&str, Vec<u32>)| {
        let failure = format!(
            "Anyone who can read the repository can use this {kind}, and removing the line leaves it in the history. \
             Revoke it, and read its replacement from the environment or a secret store."
        );
        subject.alarm_on(&lines, format!("Leaked {kind}"), failure)
    };
    lines_by_kind.into_iter().filter_map(alarm).collect()
}

fn is_live(subject: &Subject, kind: &str, secret: &str, before: &str) -> bool {
    let path = &subject.file.path;
    let for_show = paths::is_test(path) || paths::is_example(path) || paths::is_prose(path);
    let harmless = match kind {
        // Anyone can make these, so tests and tutorials are full of them.
        "private key" | "JWT" => for_show,
        "Stripe key" => for_show && !secret.contains("_live_"),
        // A presigned URL shows the key's id by design, and so does an app's Firebase settings file.
        "AWS access key" => before.ends_with("X-Amz-Credential=") || before.ends_with("AWSAccessKeyId="),
        "Google API key" => ["google-services.json", "GoogleService-Info.plist"].contains(&paths::file_name(path)),
        _ => false,
    };
    // In text as long as a private key, any short word turns up by chance.
    let start = secret.chars().take(120).collect::<String>().to_ascii_lowercase();
    let tail: HashSet<char> = secret.trim_end_matches("-----END").chars().rev().take(40).collect();
    let body: HashSet<char> = secret.chars().rev().take(16).collect();
    let dull = if kind == "private key" { tail.len() < MIN_VARIETY } else { body.len() < MIN_VARIETY - 2 };
    !(harmless
        || dull
        || PLACEHOLDERS.iter().any(|word| start.contains(word))
        || PUBLISHED.iter().any(|part| secret.contains(part)))
}

/// A secret that only moved, within a file or between files, was leaked before.
fn known_before(subject: &Subject) -> HashSet<String> {
    let snapshot = subject.codebase.snapshot();
    let texts = snapshot.files(Side::Old).iter().map(|file| raw_text(snapshot, Some(file)));
    texts.flat_map(|text| secrets(&text).into_iter().map(move |secret| essence(&text[secret.bytes]))).collect()
}

/// The same under any indentation and quoting.
fn essence(secret: &str) -> String {
    secret.chars().filter(char::is_ascii_alphanumeric).collect()
}
