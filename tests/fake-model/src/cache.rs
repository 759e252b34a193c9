//! The prompt cache. Entries never expire.

use std::collections::HashSet;

use crate::{Api, Tokens, models, prompt::Prompt};

/// How many blocks before a cache point are searched for an entry.
const LOOK_BACK: usize = 20;

#[derive(Default)]
pub struct Cache {
    entries: HashSet<u64>,
}

impl Cache {
    /// Splits the prompt's tokens into those read, those written and the rest.
    pub fn read(&self, prompt: &Prompt) -> Tokens {
        let prefixes = prompt.prefixes();
        let points = points(prompt, &prefixes);
        let searched = points.iter().flat_map(|&point| &prefixes[point.saturating_sub(LOOK_BACK)..=point]);
        let hits = searched.filter(|(hash, _)| self.entries.contains(hash));
        let cache_read = hits.map(|&(_, tokens)| tokens).max().unwrap_or(0);
        let cached = points.last().map_or(0, |&point| prefixes[point].1);
        let cache_write = if prompt.api == Api::OpenAi { 0 } else { cached - cache_read };
        let input = prefixes[prompt.blocks.len()].1 - cache_read - cache_write;
        Tokens { input, output: 0, cache_read, cache_write }
    }

    pub fn write(&mut self, prompt: &Prompt) {
        let prefixes = prompt.prefixes();
        self.entries.extend(points(prompt, &prefixes).into_iter().map(|point| prefixes[point].0));
    }
}

/// A point below the model's minimum is ignored without a word. OpenAI caches every prefix unasked, for nothing.
fn points(prompt: &Prompt, prefixes: &[(u64, u64)]) -> Vec<usize> {
    let minimum = models::traits(&prompt.model).cache_minimum;
    let asked = |point: &usize| prompt.api == Api::OpenAi || prompt.cache_points.contains(point);
    (0..prefixes.len()).filter(asked).filter(|&point| prefixes[point].1 >= minimum).collect()
}
