//! The loop and every provider, against the fake model.

mod accounting;
mod caching;
mod conversing;
mod failing;
mod providers;
mod replaying;
mod rig;
mod strictness;
