//! The gate's decisions in SQLite. Each row's hash covers the row before it.

mod chain;
mod reader;
mod writer;

use std::path::{Path, PathBuf};

pub use chain::{Anchor, Entry, Verification};
pub use reader::{Filter, LogReader};
pub use writer::AuditLog;

/// In the working folder.
pub const DEFAULT_PATH: &str = "shadow-gate.db";
/// The environment variable that names another file.
pub const PATH_VARIABLE: &str = "SHADOW_GATE_LOG";

const FORMAT: i64 = 1;
const WAIT: std::time::Duration = std::time::Duration::from_secs(30);

#[derive(Debug, thiserror::Error)]
#[error("audit log {}: {fault}", path.display())]
pub struct LogError {
    path: PathBuf,
    fault: Fault,
}

#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error("there is no such file")]
    Missing,
    #[error("the file is not a hash-chained log of this version. Name another file")]
    Foreign,
    #[error(transparent)]
    File(#[from] std::io::Error),
    #[error(transparent)]
    Database(#[from] rusqlite::Error),
}

fn at<T>(path: &Path, work: impl FnOnce() -> Result<T, Fault>) -> Result<T, LogError> {
    work().map_err(|fault| LogError { path: path.into(), fault })
}

fn format_of(connection: &rusqlite::Connection) -> rusqlite::Result<i64> {
    connection.query_row("PRAGMA user_version", [], |row| row.get(0))
}
