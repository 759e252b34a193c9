//! The models that Shadow knows: what they cost and whether they take an effort.

use crate::agent::Usage;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Tokens {
    /// Without the cached tokens.
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
}

/// US dollars for a million tokens.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Price {
    input: f64,
    output: f64,
    cache_write: f64,
    cache_read: f64,
    /// Multiplies all four when the input is longer than [`LONG_INPUT`].
    long_input_factor: f64,
}

const LONG_INPUT: u64 = 100_000;
/// Bedrock's surcharge for every id but a `global.` profile.
const REGIONAL_FACTOR: f64 = 1.1;
const DEAREST: Price = Price::new(5.0, 25.0, 6.25, 0.5);

struct Model {
    name: &'static str,
    price: Price,
    /// Takes adaptive thinking and an effort.
    adaptive: bool,
}

const MODELS: [Model; 8] = [
    Model { name: "opus-5-5", price: Price::new(4.0, 20.0, 5.0, 0.2), adaptive: true },
    Model { name: "sonnet-5-5", price: Price::new(2.0, 10.0, 2.5, 0.1), adaptive: true },
    Model {
        name: "haiku-5-5",
        price: Price { long_input_factor: 5.0, ..Price::new(0.1, 0.5, 0.125, 0.01) },
        adaptive: true,
    },
    Model { name: "opus-5", price: DEAREST, adaptive: true },
    Model { name: "opus-4-8", price: DEAREST, adaptive: true },
    Model { name: "opus-4-7", price: DEAREST, adaptive: true },
    Model { name: "sonnet-4-6", price: Price::new(3.0, 15.0, 3.75, 0.3), adaptive: true },
    Model { name: "haiku-4-5", price: Price::new(1.0, 5.0, 1.25, 0.1), adaptive: false },
];

impl Price {
    /// Of one call.
    pub fn usage(&self, tokens: Tokens) -> Usage {
        Usage {
            model_calls: 1,
            input_tokens: tokens.input,
            output_tokens: tokens.output,
            cache_read_tokens: tokens.cache_read,
            cache_write_tokens: tokens.cache_write,
            cost_usd: self.cost_usd(tokens),
        }
    }

    pub const FREE: Self = Self::new(0.0, 0.0, 0.0, 0.0);

    const fn new(input: f64, output: f64, cache_write: f64, cache_read: f64) -> Self {
        Self { input, output, cache_write, cache_read, long_input_factor: 1.0 }
    }

    /// An unknown model counts as the dearest known, so that a spending cap still holds.
    pub fn list(model: &str) -> Self {
        find(model).map_or(DEAREST, |model| model.price)
    }

    pub fn on_bedrock(model: &str) -> Self {
        let price = Self::list(model);
        let factor = if without_arn(model).starts_with("global.") { 1.0 } else { REGIONAL_FACTOR };
        Self {
            input: price.input * factor,
            output: price.output * factor,
            cache_write: price.cache_write * factor,
            cache_read: price.cache_read * factor,
            ..price
        }
    }

    pub fn cost_usd(&self, tokens: Tokens) -> f64 {
        let is_long = tokens.input + tokens.cache_read + tokens.cache_write > LONG_INPUT;
        let millionths = tokens.input as f64 * self.input
            + tokens.output as f64 * self.output
            + tokens.cache_write as f64 * self.cache_write
            + tokens.cache_read as f64 * self.cache_read;
        millionths * if is_long { self.long_input_factor } else { 1.0 } / 1e6
    }
}

pub fn is_adaptive(model: &str) -> bool {
    find(model).is_some_and(|model| model.adaptive)
}

/// A date or a revision may follow the name, but not a minor version: `opus-5-9` is not `opus-5`.
fn find(id: &str) -> Option<&'static Model> {
    let (_, name) = without_arn(id).split_once("claude-")?;
    let is_suffix = |part: &&str| part.starts_with('v') || part.len() == 8 && part.bytes().all(|b| b.is_ascii_digit());
    let name = name.split('-').take_while(|part| !is_suffix(part)).collect::<Vec<_>>().join("-");
    MODELS.iter().find(|model| model.name == name)
}

fn without_arn(id: &str) -> &str {
    id.rsplit('/').next().unwrap_or(id)
}
