//! The parsers that we wrote, on input made to trip them. `PROPTEST_CASES` tries more.

mod stored;
mod typed;
mod webhooks;

use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngSeed},
};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Pieces of a syntax in any order, with any characters among them.
fn jumble(pieces: &'static [&'static str]) -> impl Strategy<Value = String> {
    let piece = prop_oneof![8 => select(pieces).prop_map(String::from), 1 => any::<char>().prop_map(String::from)];
    vec(piece, 0..24).prop_map(|pieces| pieces.concat())
}

/// At a place, so many bytes give way to others.
type Damage = Vec<(Index, usize, Vec<u8>)>;

fn damage() -> impl Strategy<Value = Damage> {
    let bytes =
        prop_oneof![vec(any::<u8>(), 0..3), vec(b'0'..=b'9', 1..18), vec(select(&b"\n :-[]{}\"&*!#"[..]), 1..3)];
    vec((any::<Index>(), prop_oneof![9 => 0..3usize, 1 => 0..2_000usize], bytes), 1..4)
}

fn damaged(sound: &[u8], damage: Damage) -> Vec<u8> {
    let mut bytes = sound.to_vec();
    for (place, removed, added) in damage {
        let start = place.index(bytes.len() + 1);
        bytes.splice(start..(start + removed).min(bytes.len()), added);
    }
    bytes
}

fn runtime() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap()
}
