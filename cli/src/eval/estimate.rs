//! What recorded requests would cost at list prices, with a simulated cache. It needs no model.

use std::collections::{BTreeSet, HashMap};

use clap::Args;
use shadow_domain::agent::Usage;
use shadow_model::{Price, Tokens};

use super::meter::{Call, Prefix};

const CHARS_PER_TOKEN: u64 = 4;

#[derive(Args, Clone)]
#[command(next_help_heading = "The estimate of cost")]
pub struct Assumptions {
    /// Tokens of thinking in each turn: billed as output, then as input in the agent's later turns
    #[arg(long, value_name = "N", default_value_t = 1_000)]
    thinking_tokens: u32,
    /// Price every call as this model's, such as claude-opus-5-5 or us.anthropic.claude-opus-4-7 [default: the call's own]
    #[arg(long, value_name = "MODEL")]
    prices_of: Option<String>,
    /// The shortest prefix that is cached, in tokens
    #[arg(long, value_name = "N", default_value_t = 512)]
    cache_minimum: u32,
}

impl Assumptions {
    /// Of one review, which starts with an empty cache.
    pub(super) fn usage(&self, calls: &[Call]) -> Usage {
        let length =
            |prefix: &Prefix| prefix.chars / CHARS_PER_TOKEN + prefix.replies * u64::from(self.thinking_tokens);
        let mut first_writer: HashMap<&str, usize> = HashMap::new();
        let mut total = Usage::default();
        for (index, call) in calls.iter().enumerate() {
            let points = || call.cache_points.iter().filter(|point| length(point) >= self.cache_minimum.into());
            let is_written = |point: &&Prefix| first_writer.get(&*point.digest).is_some_and(|by| *by < call.sent_after);
            let cache_read = points().filter(is_written).map(length).max().unwrap_or(0);
            let cached = points().map(length).max().unwrap_or(0);
            let tokens = Tokens {
                input: length(&call.request).saturating_sub(cached),
                output: call.reply_chars / CHARS_PER_TOKEN + u64::from(self.thinking_tokens),
                cache_read,
                cache_write: cached - cache_read,
            };
            for point in points() {
                first_writer.entry(&point.digest).or_insert(index);
            }
            total += price(self.priced_as(call)).usage(tokens);
        }
        total
    }

    /// The method, with the prices that `calls` were given.
    pub(super) fn describe<'a>(&'a self, calls: impl Iterator<Item = &'a Call>) -> String {
        let models: BTreeSet<&str> = calls.map(|call| self.priced_as(call)).collect();
        let prices = models.into_iter().map(|model| {
            let per_million = |tokens| price(model).cost_usd(tokens) * 1_000.0;
            let input = per_million(Tokens { input: 1_000, ..Tokens::default() });
            let output = per_million(Tokens { output: 1_000, ..Tokens::default() });
            format!(" Priced as {model}: ${input:.2} in and ${output:.2} out per million tokens.")
        });
        format!(
            "The estimate is no bill. It takes the recorded requests, with tokens = characters / {CHARS_PER_TOKEN}, {} thinking \
             tokens a turn, list prices and a simulated cache that starts empty for each change. The judge is not counted. \
             A model that Shadow does not know is priced as the dearest that it does.{}",
            self.thinking_tokens,
            prices.collect::<String>()
        )
    }

    fn priced_as<'a>(&'a self, call: &'a Call) -> &'a str {
        self.prices_of.as_deref().unwrap_or(&call.model)
    }
}

fn price(model: &str) -> Price {
    if model.contains("anthropic.") { Price::on_bedrock(model) } else { Price::list(model) }
}
