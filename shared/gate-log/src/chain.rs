//! The hash chain, and its check.

use std::{fmt, str::FromStr};

use rusqlite::{Connection, Row, types::Type};
use serde::Serialize;
use sha2::{Digest, Sha256};
use shadow_gate::{AuditRecord, Outcome};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Entry {
    pub id: i64,
    #[serde(flatten)]
    pub record: AuditRecord,
    pub previous_hash: String,
    pub entry_hash: String,
}

/// A row's id and hash, written `ID:HASH`. Kept elsewhere, it vouches for every row up to that one.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Anchor {
    pub id: i64,
    pub hash: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verification {
    /// With its last row.
    Intact(Anchor),
    /// With the first fault.
    Broken(String),
}

impl fmt::Display for Anchor {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}", self.id, self.hash)
    }
}

impl FromStr for Anchor {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (id, hash) = text.trim().split_once(':').unwrap_or_default();
        match id.parse() {
            Ok(id) if id > 0 && hash.len() == 64 => Ok(Self { id, hash: hash.to_ascii_lowercase() }),
            _ => Err("an anchor is ID:HASH, as an earlier verification printed it"),
        }
    }
}

impl Entry {
    pub(crate) fn after(head: Anchor, mut record: AuditRecord) -> Self {
        // SQLite reads -0.0 back as 0.0, which would hash differently.
        for number in [&mut record.risk_score, &mut record.threshold, &mut record.latency_ms, &mut record.timestamp] {
            *number += 0.0;
        }
        let entry = Self { id: head.id + 1, record, previous_hash: head.hash, entry_hash: String::new() };
        Self { entry_hash: entry.hash(), ..entry }
    }

    pub(crate) fn read(row: &Row) -> rusqlite::Result<Self> {
        let name: String = row.get(4)?;
        let decision = [Outcome::Pass, Outcome::Fail].into_iter().find(|outcome| outcome.name() == name);
        let record = AuditRecord {
            agent_id: row.get(1)?,
            task_context: row.get(2)?,
            risk_category: row.get(3)?,
            decision: decision.ok_or(rusqlite::Error::InvalidColumnType(4, "decision".into(), Type::Text))?,
            risk_score: row.get(5)?,
            threshold: row.get(6)?,
            payload_hash: row.get(7)?,
            reason: row.get(8)?,
            latency_ms: row.get(9)?,
            timestamp: row.get(10)?,
        };
        Ok(Self { id: row.get(0)?, record, previous_hash: row.get(11)?, entry_hash: row.get(12)? })
    }

    /// Over each column before `entry_hash`, in order: numbers as 8 bytes, texts after their length.
    fn hash(&self) -> String {
        let (record, mut hasher) = (&self.record, Sha256::new());
        let text = |text: &str| [&(text.len() as u64).to_be_bytes(), text.as_bytes()].concat();
        hasher.update(self.id.to_be_bytes());
        hasher.update(text(&record.agent_id));
        hasher.update(text(&record.task_context));
        hasher.update(text(&record.risk_category));
        hasher.update(text(record.decision.name()));
        hasher.update(record.risk_score.to_be_bytes());
        hasher.update(record.threshold.to_be_bytes());
        hasher.update(text(&record.payload_hash));
        hasher.update(text(&record.reason));
        hasher.update(record.latency_ms.to_be_bytes());
        hasher.update(record.timestamp.to_be_bytes());
        hasher.update(text(&self.previous_hash));
        hex::encode(hasher.finalize())
    }
}

pub(crate) fn head(connection: &Connection) -> rusqlite::Result<Anchor> {
    let mut statement = connection.prepare_cached("SELECT id, entry_hash FROM audit_head")?;
    statement.query_row([], |row| Ok(Anchor { id: row.get(0)?, hash: row.get(1)? }))
}

pub(crate) fn verify(connection: &Connection, anchor: Option<&Anchor>) -> rusqlite::Result<Verification> {
    let broken = |fault: String| Ok(Verification::Broken(fault));
    // One snapshot for the rows and the head, while others append.
    let snapshot = connection.unchecked_transaction()?;
    let mut statement = snapshot.prepare("SELECT * FROM audit_events ORDER BY id")?;
    let (mut rows, mut last) = (statement.query([])?, Anchor::default());
    while let Some(row) = rows.next()? {
        let id = last.id + 1;
        let Ok(entry) = Entry::read(row) else { return broken(format!("row {id} was edited")) };
        if entry.id != id {
            return broken(format!("row {id} is missing: row {} stands in its place", entry.id));
        }
        if entry.previous_hash != last.hash {
            return broken(format!("row {id} does not follow the row before it: rows were reordered or replaced"));
        }
        if entry.entry_hash != entry.hash() {
            return broken(format!("row {id} was edited"));
        }
        last = Anchor { id, hash: entry.entry_hash };
        if anchor.is_some_and(|anchor| anchor.id == id && *anchor != last) {
            return broken(format!("row {id} is not the anchor's: the log was rewritten"));
        }
    }
    let Ok(head) = head(&snapshot) else { return broken("the record of the last row is missing".into()) };
    let written = head.id.max(anchor.map_or(0, |anchor| anchor.id));
    if written > last.id {
        return broken(format!("the log ends at row {}, but {written} were written", last.id));
    }
    if head != last {
        return broken(format!("row {} is not the last row that was written", last.id));
    }
    Ok(Verification::Intact(last))
}
