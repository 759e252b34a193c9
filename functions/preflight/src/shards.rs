//! Fits the work to the size caps, and groups it into shards.

use std::{cmp::Reverse, collections::BTreeMap};

use shadow_domain::{
    change::{Piece, runs},
    settings::Operator,
};

use crate::risk::{is_test_word, path_words};

/// An agent finds more in a smaller shard, and shards run at once; each costs one more copy of the prompt.
const SHARD_CHARS: usize = 40_000;
const SHARD_FILES: usize = 20;
/// What the lines of context around one run of changed rows add.
const RUN_CHARS: usize = 250;
/// Less room than this is not worth a part of a file.
const MIN_PART_CHARS: usize = 10_000;

/// Changed rows of one file that need a review.
#[derive(Clone)]
pub(crate) struct Work {
    pub path: String,
    pub risk: u32,
    /// Each row's index, and its length in characters.
    pub rows: Vec<(u32, usize)>,
}

impl Work {
    fn costs(&self) -> impl Iterator<Item = usize> {
        let starts_run = |index: usize| index == 0 || self.rows[index - 1].0 + 1 != self.rows[index].0;
        self.rows
            .iter()
            .enumerate()
            .map(move |(index, (_, chars))| chars + if starts_run(index) { RUN_CHARS } else { 0 })
    }

    fn cost(&self) -> usize {
        self.costs().sum()
    }

    /// Takes the first rows that fit in `room`, at least one, ending with a hunk where there is such an end.
    fn take(&mut self, room: usize) -> Self {
        let mut used = 0;
        let fitting = self.costs().take_while(|cost| {
            used += cost;
            used <= room
        });
        let fitting = fitting.count().max(1);
        let ends_hunk = |end: &usize| self.rows.get(*end).is_none_or(|next| next.0 > self.rows[end - 1].0 + 7);
        let end = (fitting.div_ceil(2)..=fitting).rev().find(ends_hunk).unwrap_or(fitting);
        Self { path: self.path.clone(), risk: self.risk, rows: self.rows.drain(..end).collect() }
    }
}

pub(crate) fn exceeds_caps(work: &[Work], operator: &Operator) -> bool {
    work.len() > operator.max_files || work.iter().map(Work::cost).sum::<usize>() > operator.max_diff_chars
}

/// The riskiest work that fits, and the files left out, with the reason.
///
/// The first file that is too large is reviewed in part. It holds back half of the room that is left, so that neither
/// it nor the smaller files after it crowd the other out.
pub(crate) fn fit(mut work: Vec<Work>, operator: &Operator) -> (Vec<Work>, BTreeMap<String, String>) {
    work.sort_by_key(|file| Reverse(file.risk));
    let (mut chosen, mut left_out, mut room) = (Vec::new(), BTreeMap::new(), operator.max_diff_chars);
    let limit = format!("past the limit of {} characters", operator.max_diff_chars);
    let mut in_part = None;
    for file in work {
        if chosen.len() + usize::from(in_part.is_some()) >= operator.max_files {
            left_out.insert(file.path, format!("past the limit of {} files", operator.max_files));
        } else if file.cost() <= room {
            room -= file.cost();
            chosen.push(file);
        } else if in_part.is_none() && (room >= MIN_PART_CHARS || chosen.is_empty()) {
            in_part = Some((file, room / 2));
            room -= room / 2;
        } else {
            left_out.insert(file.path, limit.clone());
        }
    }
    if let Some((mut file, held)) = in_part {
        chosen.push(file.take(held + room));
        if !file.rows.is_empty() {
            left_out.insert(file.path, format!("only its first part was reviewed, the rest is {limit}"));
        }
    }
    (chosen, left_out)
}

/// Keeps a folder's files together, and a test or a header beside the file that it is named after.
pub(crate) fn group(mut work: Vec<Work>, operator: &Operator) -> Vec<Vec<Piece>> {
    // A brief is up to twice the size of its pieces.
    let most = SHARD_CHARS.min(operator.agent_diff_chars / 2).max(1);
    let total: usize = work.iter().map(Work::cost).sum();
    let even = total.div_ceil(total.div_ceil(most).max(1));

    work.sort_by_key(|file| (Reverse(file.risk), file.path.clone()));
    let ranks: BTreeMap<String, usize> =
        work.iter().enumerate().map(|(rank, file)| (file.path.clone(), rank)).collect();
    let mut leaders: BTreeMap<Vec<String>, String> = BTreeMap::new();
    for file in &work {
        leaders.entry(stem(&file.path)).or_insert_with(|| file.path.clone());
    }
    work.sort_by_cached_key(|file| (leaders[&stem(&file.path)].clone(), file.path.clone()));

    let mut shards: Vec<Vec<Piece>> = Vec::new();
    let mut used = 0;
    for family in work.chunk_by_mut(|one, two| stem(&one.path) == stem(&two.path)) {
        let (cost, files) = (family.iter().map(Work::cost).sum::<usize>(), family.len());
        let mut joins =
            used < even && used + cost <= most && shards.last().is_some_and(|shard| shard.len() + files <= SHARD_FILES);
        for file in family {
            while !file.rows.is_empty() {
                let part = file.take(most);
                let piece = Piece { rows: runs(part.rows.iter().map(|(row, _)| *row)), path: part.path.clone() };
                match shards.last_mut() {
                    Some(shard) if joins && used + part.cost() <= most && shard.len() < SHARD_FILES => {
                        shard.push(piece);
                        used += part.cost();
                    }
                    _ => {
                        shards.push(vec![piece]);
                        used = part.cost();
                    }
                }
                // A shard holds one piece of a file at most.
                joins = file.rows.is_empty();
            }
        }
    }
    // Should the run's money end, it is the least risky shards that go without.
    shards.sort_by_key(|shard| shard.iter().map(|piece| ranks[&piece.path]).min());
    shards
}

/// What `parser.c`, `parser.h` and `ParserTest.java` have in common. Names that every folder has keep their folder.
fn stem(path: &str) -> Vec<String> {
    let name = path.rsplit('/').next().unwrap_or(path).split('.').next().unwrap_or_default();
    let common = ["", "index", "mod", "main", "lib", "__init__", "types", "README"].contains(&name);
    path_words(if common { path } else { name }).into_iter().filter(|word| !is_test_word(word)).collect()
}
