//! Issues that may be the same: found through GitHub's search, ranked here.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
};

use futures::future::join_all;
use shadow_domain::{
    Error,
    dossier::Subject,
    github::{Issue, Reader},
    suspicion,
    text::words,
};

use crate::visit::prose;

const MAX_CANDIDATES: usize = 6;
const MAX_TITLE_BYTES: usize = 300;
const MAX_CANDIDATE_BYTES: usize = 2_000;
/// A query takes five operators and 256 characters.
const TERMS_A_QUERY: usize = 6;
const MAX_QUERY_CHARS: usize = 220;
const MAX_TERM_CHARS: usize = 64;

const COMMON: [&str; 40] = [
    "the", "and", "for", "with", "when", "not", "does", "doesn", "that", "this", "from", "are", "can", "cannot", "how",
    "why", "what", "bug", "issue", "error", "problem", "question", "feature", "request", "using", "use", "work",
    "working", "after", "should", "have", "has", "but", "was", "you", "there", "way", "get", "https", "com",
];

const ERROR_SIGNS: [&str; 6] = ["Error:", "error:", "Exception:", "panic:", "panicked at", "error["];

pub(crate) struct Found {
    /// The likeliest first.
    pub candidates: Vec<Issue>,
    /// Search has a tight rate limit of its own. Triage goes on without it, and then closes no duplicate.
    pub failure: Option<Error>,
}

pub(crate) async fn search(github: &dyn Reader, subject: &Subject, number: u64) -> Found {
    let (mut others, mut failure) = (BTreeMap::new(), None);
    for result in join_all(queries(subject).iter().map(|terms| github.search_issues(terms))).await {
        match result {
            Ok(issues) => others.extend(issues.into_iter().map(|issue| (issue.number, issue))),
            Err(error) => failure = Some(error),
        }
    }
    others.remove(&number);
    let shown = |issue: Issue| Issue {
        title: prose(&issue.title, MAX_TITLE_BYTES),
        body: prose(&issue.body, MAX_CANDIDATE_BYTES),
        ..issue
    };
    // An issue that holds a key or gives orders is neither shown to the model nor pointed at.
    let ordinary = |issue: &Issue| suspicion::categories(&format!("{}\n{}", issue.title, issue.body)).is_empty();
    let ranked = rank(subject, others.into_values().collect()).into_iter();
    Found { candidates: ranked.map(shown).filter(ordinary).take(MAX_CANDIDATES).collect(), failure }
}

/// Only words reach a query, so an issue cannot add a qualifier such as `repo:`.
fn queries(subject: &Subject) -> Vec<String> {
    let mut queries = vec![
        best(keywords(&subject.title), 3).join(" "),
        best(keywords(&subject.title), TERMS_A_QUERY).join(" OR "),
        best(identifiers(&subject.body), TERMS_A_QUERY).join(" OR "),
        error_phrase(&subject.body).unwrap_or_else(|| best(keywords(&subject.body), TERMS_A_QUERY).join(" OR ")),
    ];
    queries.retain(|query| !query.is_empty());
    queries.dedup();
    queries
}

/// The most frequent terms, and among equals the longest.
fn best(terms: impl Iterator<Item = String>, most: usize) -> Vec<String> {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for term in terms.filter(|term| term.chars().count() <= MAX_TERM_CHARS) {
        *counts.entry(term).or_default() += 1;
    }
    let mut counted: Vec<_> = counts.into_iter().collect();
    counted.sort_by_key(|(term, count)| Reverse((*count, term.len())));
    fitting(counted.into_iter().take(most).map(|(term, _)| term))
}

/// The first terms, as many as one query holds.
fn fitting(terms: impl Iterator<Item = String>) -> Vec<String> {
    let mut chars = 0;
    let fits = |term: &String| {
        chars += term.chars().count();
        chars <= MAX_QUERY_CHARS
    };
    terms.take(TERMS_A_QUERY).take_while(fits).collect()
}

/// The opening words of the first error message, without the time or path before it, which differ between reports.
fn error_phrase(text: &str) -> Option<String> {
    let (_, message) = error_lines(text).find_map(|line| ERROR_SIGNS.iter().find_map(|sign| line.split_once(sign)))?;
    let phrase = fitting(words(message));
    (!phrase.is_empty()).then(|| format!("\"{}\"", phrase.join(" ")))
}

fn keywords(text: &str) -> impl Iterator<Item = String> {
    words(text).filter(|word| word.len() > 2 && !COMMON.contains(&word.as_str()) && word.parse::<u64>().is_err())
}

/// `snake_case` and `camelCase` names, which include the functions in stack frames.
fn identifiers(text: &str) -> impl Iterator<Item = String> {
    let tokens = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|token| token.len() > 4);
    let humped = |token: &str| {
        token.as_bytes().windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
    };
    tokens.filter(move |token| token.trim_matches('_').contains('_') || humped(token)).map(str::to_lowercase)
}

fn error_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| ERROR_SIGNS.iter().any(|sign| line.contains(sign)))
}

/// By the cosine of weighted terms. A term that most candidates share, as an issue form's headings are, counts little.
fn rank(subject: &Subject, issues: Vec<Issue>) -> Vec<Issue> {
    let own = terms(&subject.title, &subject.body);
    let others: Vec<_> = issues.iter().map(|issue| terms(&issue.title, &issue.body)).collect();
    let mut holders: HashMap<&str, f64> = HashMap::new();
    for term in others.iter().flat_map(BTreeMap::keys) {
        *holders.entry(term).or_default() += 1.0;
    }
    let rarity =
        |term: &str| (1.0 + (issues.len() as f64 + 1.0) / (holders.get(term).unwrap_or(&0.0) + 1.0)).ln().powi(2);
    let score = |other: &BTreeMap<String, f64>| {
        let shared: f64 = other.iter().filter_map(|(term, weight)| Some(own.get(term)? * weight * rarity(term))).sum();
        shared / other.iter().map(|(term, weight)| weight * weight * rarity(term)).sum::<f64>().sqrt().max(1.0)
    };
    let scores: Vec<f64> = others.iter().map(score).collect();
    let mut ranked: Vec<(f64, Issue)> = scores.into_iter().zip(issues).filter(|(score, _)| *score > 0.0).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked.into_iter().map(|(_, issue)| issue).collect()
}

fn terms(title: &str, body: &str) -> BTreeMap<String, f64> {
    let weighted = keywords(body).map(|term| (term, 1.0));
    let weighted =
        weighted.chain(identifiers(body).chain(error_lines(body).flat_map(keywords)).map(|term| (term, 2.0)));
    // Later entries replace earlier ones, so each term keeps its highest weight.
    weighted.chain(keywords(title).map(|term| (term, 3.0))).collect()
}
