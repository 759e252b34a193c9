//! Shadow's data, rules and traits. Nothing here does I/O of its own.

pub mod agent;
pub mod artifact;
pub mod audit;
pub mod backlog;
pub mod budget;
pub mod catalog;
pub mod change;
pub mod clock;
pub mod diff;
pub mod digest;
pub mod dossier;
pub mod draft;
pub mod duplicates;
mod error;
pub mod finding;
pub mod github;
mod item;
pub mod markdown;
pub mod memory_store;
pub mod messages;
pub mod metrics;
pub mod pause;
pub mod plan;
pub mod prompts;
pub mod redact;
pub mod report;
mod request;
pub mod settings;
pub mod stages;
pub mod state;
pub mod store;
pub mod suspicion;
pub mod text;
pub mod verdict;
pub mod watch;

pub use error::{Error, ErrorKind, Result, Tolerate, with_causes};
pub use item::{Item, Repo, short_sha};
pub use request::{EventText, Request, Trigger};

/// The version of everything that Shadow stores.
pub const FORMAT: u32 = 1;

pub fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("Shadow's own types have only text keys")
}
