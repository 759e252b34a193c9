//! Builds a corpus from a repository's own fixes: those whose message names the commit or pull request that they mend.

use std::{
    collections::{BTreeMap, HashMap},
    ops::RangeInclusive,
    path::Path,
};

use shadow_domain::{
    ErrorKind, Result,
    diff::patch_hunks,
    redact::redact,
    text::{clip, one_line},
};

use super::corpus::{Bug, Case, Corpus};
use crate::local::Git;

const LABELS: &str = "Each description is the message of the fix. Nobody has checked them.";
/// A word that starts like one of these blames the reference that follows it.
const BLAMING: [&str; 5] = ["regress", "introduced", "broke", "caused", "breakage"];
/// `Fixes #12` names an issue, so these blame only a SHA.
const MENDING: [&str; 2] = ["fix", "fixes"];
/// How many words may lie between the two.
const REACH: usize = 6;
const MAX_DESCRIPTION_CHARS: usize = 1_000;

struct Commit<'a> {
    sha: &'a str,
    parent: Option<&'a str>,
    message: &'a str,
}

struct History<'a> {
    commits: BTreeMap<&'a str, &'a Commit<'a>>,
    /// The commit that merged or squashed each pull request.
    pulls: HashMap<&'a str, &'a Commit<'a>>,
}

/// The changes whose number of changed lines is in `sizes`, by id.
pub fn build(dir: &Path, name: &str, revision: &str, sizes: RangeInclusive<u32>) -> Result<Corpus> {
    let git = Git::new(dir);
    let missing = || ErrorKind::Input.because(format!("{} has no commit {revision:?}", dir.display()));
    let tip = git.commit(revision).ok_or_else(missing)?;
    let log = git.text(&["rev-list", "--reverse", "--no-commit-header", "--format=%x00%H %P%n%B", &tip])?;
    let commits: Vec<Commit> = log.split('\0').filter_map(Commit::parse).collect();
    let history = History {
        commits: commits.iter().map(|commit| (commit.sha, commit)).collect(),
        pulls: commits.iter().rev().filter_map(|commit| Some((commit.pull_request()?, commit))).collect(),
    };
    let mut cases: BTreeMap<String, Case> = BTreeMap::new();
    for fix in &commits {
        for change in history.blamed_by(fix) {
            let (Some(base), Some(before_fix)) = (change.parent, fix.parent) else { continue };
            if git.bytes(&["merge-base", "--is-ancestor", change.sha, before_fix]).is_err() {
                continue;
            }
            let changed = changed_lines(&git, base, change.sha)?;
            let size = changed.values().sum();
            let mut shared: Vec<_> = changed_lines(&git, before_fix, fix.sha)?.into_keys().collect();
            shared.retain(|file| changed.contains_key(file));
            // Tests and change logs are touched by both, and are seldom where the bug is.
            shared.sort_by_key(|file| {
                ["test", "spec", "change", ".md"].iter().any(|part| file.to_lowercase().contains(part))
            });
            let Some(first) = shared.first().filter(|_| sizes.contains(&size)) else { continue };
            let placed = shared.iter().find_map(|file| Some((file, mended_lines(&git, fix, change, file)?)));
            let bug = Bug {
                file: placed.map_or(first, |(file, _)| file).clone(),
                line_start: placed.map(|(_, (start, _))| start),
                line_end: placed.map(|(_, (_, end))| end),
                description: fix.description(),
                notes: String::new(),
                fix_sha: Some(fix.sha.into()),
            };
            let id = format!("{}-{}", name.rsplit('/').next().unwrap_or(name), &change.sha[..10]);
            let case = cases.entry(id.clone()).or_insert_with(|| Case {
                id,
                repo: name.into(),
                base_sha: base.into(),
                head_sha: change.sha.into(),
                split: None,
                diff_lines: Some(size),
                bugs: Vec::new(),
            });
            // A fix that was also picked onto another branch is there twice.
            if case.bugs.iter().all(|known| known.description != bug.description) {
                case.bugs.push(bug);
            }
        }
    }
    let halves = cases.into_values().zip(["tune", "test"].into_iter().cycle());
    let cases = halves.map(|(case, split)| Case { split: Some(split.into()), ..case }).collect();
    Ok(Corpus { labels: LABELS.into(), cases })
}

impl<'a> Commit<'a> {
    fn parse(record: &'a str) -> Option<Self> {
        let (names, message) = record.split_once('\n').unwrap_or((record, ""));
        let mut names = names.split_whitespace();
        Some(Self { sha: names.next()?, parent: names.next(), message })
    }

    fn pull_request(&self) -> Option<&'a str> {
        let subject = self.message.lines().next()?;
        match subject.strip_prefix("Merge pull request #") {
            Some(rest) => rest.split(' ').next(),
            None => Some(subject.strip_suffix(')')?.rsplit_once("(#")?.1),
        }
    }

    /// Without the trailers that name people.
    fn description(&self) -> String {
        let lines: Vec<_> = self.message.lines().filter(|line| !line.to_lowercase().contains("-by: ")).collect();
        clip(&one_line(&redact(&lines.join("\n"))), MAX_DESCRIPTION_CHARS)
    }
}

impl<'a> History<'a> {
    fn blamed_by(&self, fix: &Commit) -> Vec<&'a Commit<'a>> {
        let mut blamed = BTreeMap::new();
        for paragraph in fix.message.to_lowercase().split("\n\n") {
            let words = paragraph.split_whitespace();
            let words: Vec<_> =
                words.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric() && c != '#')).collect();
            for (at, word) in words.iter().enumerate() {
                let blames = BLAMING.iter().any(|start| word.starts_with(start));
                if blames || MENDING.contains(word) {
                    let mut following = words[at + 1..].iter().take(REACH + 1);
                    let named = following.find_map(|word| self.commit(word).or(self.pull(word).filter(|_| blames)));
                    blamed.extend(named.map(|commit| (commit.sha, commit)));
                }
            }
        }
        blamed.into_values().collect()
    }

    fn commit(&self, word: &str) -> Option<&'a Commit<'a>> {
        let start = word.rsplit_once("/commit/").map_or(word, |(_, sha)| sha);
        let from_there = (std::ops::Bound::Included(start), std::ops::Bound::Unbounded);
        let mut named = self.commits.range::<str, _>(from_there).take_while(|(sha, _)| sha.starts_with(start));
        let (_, commit) = named.next().filter(|_| start.len() >= 7)?;
        named.next().is_none().then_some(*commit)
    }

    fn pull(&self, word: &str) -> Option<&'a Commit<'a>> {
        let number = word.strip_prefix('#').or_else(|| Some(word.rsplit_once("/pull/")?.1))?;
        self.pulls.get(number).copied()
    }
}

/// Added and removed lines, by file.
fn changed_lines(git: &Git, base: &str, head: &str) -> Result<BTreeMap<String, u32>> {
    let listing = git.text(&["diff-tree", "-r", "-z", "--numstat", base, head])?;
    let entry = |record: &str| {
        let [added, removed, path] = record.splitn(3, '\t').collect::<Vec<_>>()[..] else { return None };
        Some((path.to_string(), added.parse::<u32>().ok()? + removed.parse::<u32>().ok()?))
    };
    Ok(listing.split('\0').filter_map(entry).collect())
}

/// In the first hunk of the fix that has any: the first and last line that `change` wrote, as numbered there.
fn mended_lines(git: &Git, fix: &Commit, change: &Commit, file: &str) -> Option<(u32, u32)> {
    let (before_fix, literal) = (fix.parent?, format!(":(top,literal){file}"));
    let patch = git.text(&["diff-tree", "-p", "-U1", before_fix, fix.sha, "--", &literal]).ok()?;
    let span = format!("{}..{before_fix}", change.parent?);
    patch_hunks(&patch).into_iter().filter(|hunk| !hunk.old.is_empty()).find_map(|hunk| {
        let lines = format!("-L{},{}", hunk.old.start, hunk.old.end - 1);
        let blame = git.text(&["blame", "--porcelain", "--first-parent", &lines, &span, "--", file]).ok()?;
        let written =
            blame.lines().filter_map(|line| line.strip_prefix(change.sha)?.split_whitespace().next()?.parse().ok());
        let written: Vec<u32> = written.collect();
        Some((*written.iter().min()?, *written.iter().max()?))
    })
}
