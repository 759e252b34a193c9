//! How the models differ.

#[derive(Clone, Copy)]
pub struct Traits {
    /// The fewest tokens that a cache entry holds.
    pub cache_minimum: u64,
    /// Claude's version, as 47 for 4.7. Zero for any other model, and for an id that hides its model.
    pub version: u8,
    /// Thinks whatever the request says, and refuses a forced tool choice.
    pub always_thinks: bool,
}

pub fn traits(model: &str) -> Traits {
    let known = [
        ("opus-5-5", 512, 55, true),
        ("sonnet-5-5", 512, 55, true),
        ("haiku-5-5", 512, 55, false),
        ("opus-5", 512, 50, false),
        ("opus-4-8", 1024, 48, false),
        ("opus-4-7", 2048, 47, false),
        ("sonnet-4-6", 1024, 46, false),
        ("haiku-4-5", 4096, 45, false),
    ];
    let found = known.into_iter().find(|(name, ..)| model.contains(name));
    let (_, cache_minimum, version, always_thinks) = found.unwrap_or(("", 1024, 0, false));
    Traits { cache_minimum, version, always_thinks }
}
