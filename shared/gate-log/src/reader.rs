//! Reads a log, and never creates or changes one.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags, params};
use shadow_gate::Outcome;

use crate::{Anchor, Entry, FORMAT, Fault, LogError, Verification, WAIT, at, chain, format_of};

#[derive(Debug, Clone, Default)]
pub struct Filter {
    pub agent_id: Option<String>,
    pub risk_category: Option<String>,
    pub decision: Option<Outcome>,
    /// Seconds since 1970.
    pub since: Option<f64>,
    pub limit: u32,
    pub offset: u32,
}

pub struct LogReader {
    path: PathBuf,
    connection: Connection,
}

impl LogReader {
    pub fn open(path: &Path) -> Result<Self, LogError> {
        at(path, || {
            if !path.try_exists()? {
                return Err(Fault::Missing);
            }
            let connection = Connection::open_with_flags(std::path::absolute(path)?, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
            connection.busy_timeout(WAIT)?;
            if format_of(&connection)? != FORMAT {
                return Err(Fault::Foreign);
            }
            Ok(Self { path: path.into(), connection })
        })
    }

    /// The newest first.
    pub fn entries(&self, filter: &Filter) -> Result<Vec<Entry>, LogError> {
        at(&self.path, || {
            let mut statement = self.connection.prepare(
                "SELECT * FROM audit_events
                 WHERE (?1 IS NULL OR agent_id = ?1) AND (?2 IS NULL OR risk_category = ?2)
                   AND (?3 IS NULL OR decision = ?3) AND (?4 IS NULL OR timestamp >= ?4)
                 ORDER BY id DESC LIMIT ?5 OFFSET ?6",
            )?;
            let Filter { agent_id, risk_category, decision, since, limit, offset } = filter;
            let values = params![agent_id, risk_category, decision.map(Outcome::name), since, limit, offset];
            Ok(statement.query_map(values, Entry::read)?.collect::<Result<_, _>>()?)
        })
    }

    /// Whoever can write the file can rebuild its whole chain. Only an `anchor` kept elsewhere shows that.
    pub fn verify(&self, anchor: Option<&Anchor>) -> Result<Verification, LogError> {
        at(&self.path, || Ok(chain::verify(&self.connection, anchor)?))
    }
}
