//! What Shadow knows of the code: symbols, imports, the brief and the agents' tools.

mod brief;
mod codebase;
pub mod imports;
mod language;
mod link;
mod overview;
pub mod paths;
mod search;
mod source;
mod symbols;
mod syntax;
mod tools;

pub use codebase::Codebase;
pub use language::{Family, Language, language_name};
pub use source::{Definition, Kind, Mention, Source, Usage};
pub use syntax::{MAX_PARSE_BYTES, descendants, descendants_through, field, line_of, parse, text_of};
