//! Measures reviews against a corpus of changes whose bugs are known.

pub mod compare;
pub mod corpus;
pub mod estimate;
pub mod history;
mod interval;
mod judge;
pub mod meter;
pub mod results;
mod review;
pub mod runner;
pub mod score;
