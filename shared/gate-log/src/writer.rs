//! Appends to a log, from any number of threads and processes.

use std::{
    path::{Path, PathBuf},
    process,
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use rusqlite::{Connection, ErrorCode, TransactionBehavior::Immediate, config::DbConfig, params};
use shadow_gate::{AuditRecord, AuditSink, Failure};

use crate::{Entry, FORMAT, Fault, LogError, WAIT, at, chain, format_of};

pub struct AuditLog {
    path: PathBuf,
    /// With the process that opened it.
    connection: Mutex<Option<(u32, Connection)>>,
}

impl AuditLog {
    /// Creates the file and its folder if need be.
    pub fn open(path: &Path) -> Result<Self, LogError> {
        at(path, || {
            // An absolute path also keeps SQLite from reading `:memory:` or `file:` as anything but a name.
            let path = std::path::absolute(path)?;
            path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
            Ok(Self { connection: Mutex::new(Some((process::id(), connect(&path)?))), path })
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn append(&self, record: AuditRecord) -> Result<(), Fault> {
        // SQLite would go on writing to a file that was removed.
        if !self.path.try_exists()? {
            return Err(Fault::Missing);
        }
        let mut slot = self.connection.lock().unwrap_or_else(PoisonError::into_inner);
        // A forked process holds none of its parent's locks, so it needs a connection of its own.
        if let Some((_, inherited)) = slot.take_if(|(owner, _)| *owner != process::id()) {
            inherited.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        }
        let (_, connection) = match &mut *slot {
            Some(open) => open,
            empty => empty.insert((process::id(), connect(&self.path)?)),
        };
        let transaction = connection.transaction_with_behavior(Immediate)?;
        let Entry { id, record, previous_hash, entry_hash } = Entry::after(chain::head(&transaction)?, record);
        transaction
            .prepare_cached("INSERT INTO audit_events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?
            .execute(params![
                id,
                record.agent_id,
                record.task_context,
                record.risk_category,
                record.decision.name(),
                record.risk_score,
                record.threshold,
                record.payload_hash,
                record.reason,
                record.latency_ms,
                record.timestamp,
                previous_hash,
                entry_hash
            ])?;
        transaction.prepare_cached("UPDATE audit_head SET id = ?, entry_hash = ?")?.execute(params![id, entry_hash])?;
        Ok(transaction.commit()?)
    }
}

impl AuditSink for AuditLog {
    /// The row is on disk when this returns.
    fn record(&self, record: AuditRecord) -> Result<(), Failure> {
        Ok(at(&self.path, || self.append(record))?)
    }
}

fn connect(path: &Path) -> Result<Connection, Fault> {
    let mut connection = Connection::open(path)?;
    connection.busy_timeout(WAIT)?;
    let transaction = connection.transaction_with_behavior(Immediate)?;
    let is_empty = transaction.query_row("SELECT count(*) = 0 FROM sqlite_schema", [], |row| row.get(0))?;
    if is_empty {
        transaction.execute_batch(include_str!("schema.sql"))?;
    } else if format_of(&transaction)? != FORMAT {
        return Err(Fault::Foreign);
    }
    transaction.commit()?;
    // A change of journal mode does not wait for other connections by itself.
    let deadline = Instant::now() + WAIT;
    while let Err(error) = connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL") {
        if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) || Instant::now() > deadline {
            return Err(error.into());
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok(connection)
}
