//! Issues that may be the same: found through GitHub's search, ranked here.

use std::collections::{BTreeMap, HashMap};

use futures::future::try_join_all;
use shadow_domain::{
    ErrorKind, Result, Tolerate,
    dossier::Subject,
    github::{Issue, Reader},
    text::{clip, words},
};

use crate::visit::prose;

const MAX_CANDIDATES: usize = 6;
const MAX_CANDIDATE_BYTES: usize = 2_000;
/// A query takes five operators and 256 characters.
const TERMS_A_QUERY: usize = 6;
const MAX_TERM_CHARS: usize = 30;

const COMMON: [&str; 40] = [
    "the", "and", "for", "with", "when", "not", "does", "doesn", "that", "this", "from", "are", "can", "cannot", "how",
    "why", "what", "bug", "issue", "error", "problem", "question", "feature", "request", "using", "use", "work",
    "working", "after", "should", "have", "has", "but", "was", "you", "there", "way", "get", "https", "com",
];

/// The likeliest first.
pub(crate) async fn candidates(github: &dyn Reader, subject: &Subject, number: u64) -> Result<Vec<Issue>> {
    let queries = queries(subject);
    let searches =
        queries.iter().map(|terms| async move { github.search_issues(terms).await.tolerate(&[ErrorKind::Rejected]) });
    let found = try_join_all(searches).await?.into_iter().flatten().flatten();
    let others: BTreeMap<u64, Issue> =
        found.filter(|issue| !issue.is_pull && issue.number != number).map(|issue| (issue.number, issue)).collect();
    let mut ranked = rank(subject, others.into_values().collect());
    ranked.truncate(MAX_CANDIDATES);
    for issue in &mut ranked {
        (issue.title, issue.body) = (prose(&issue.title, 300), prose(&issue.body, MAX_CANDIDATE_BYTES));
    }
    Ok(ranked)
}

/// Only words reach a query, so an issue cannot add a qualifier such as `repo:`.
fn queries(subject: &Subject) -> Vec<String> {
    let best = |mut terms: Vec<String>, most: usize| {
        terms.retain(|term| term.chars().count() <= MAX_TERM_CHARS);
        terms.sort_by_key(|term| (std::cmp::Reverse(term.len()), term.clone()));
        terms.dedup();
        terms.truncate(most);
        terms
    };
    let title: Vec<String> = keywords(&subject.title).collect();
    let error =
        error_lines(&subject.body).next().map(|line| clip(&words(line).take(8).collect::<Vec<_>>().join(" "), 150));
    let mut queries = vec![
        best(title.clone(), 3).join(" "),
        best(title, TERMS_A_QUERY).join(" OR "),
        best(identifiers(&subject.body).collect(), TERMS_A_QUERY).join(" OR "),
        error.map(|phrase| format!("\"{phrase}\"")).unwrap_or_default(),
    ];
    queries.retain(|query| !query.is_empty());
    queries.dedup();
    queries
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
    text.lines().filter(|line| {
        ["Error:", "error:", "Exception:", "panic:", "panicked at", "error["].iter().any(|sign| line.contains(sign))
    })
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
