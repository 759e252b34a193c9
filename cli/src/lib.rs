//! The `shadow` command, and the driver that runs the stages in one process.

pub mod audit;
pub mod commands;
pub mod eval;
pub mod html;
pub mod local;
pub mod model;
pub mod output;
pub mod pipeline;
pub mod remote;
pub mod stack;
pub mod summary_table;
