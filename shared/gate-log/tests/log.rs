use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use rusqlite::Connection;
use serde_json::json;
use shadow_gate::{Call, Decision, Gate, Outcome, Taxonomy};
use shadow_gate_log::{Anchor, AuditLog, Filter, LogReader, Verification};
use tempfile::TempDir;

fn gate(path: &Path) -> Gate {
    Gate::new(Taxonomy::general()).with_audit(Arc::new(AuditLog::open(path).unwrap()))
}

fn decide(gate: &Gate, agent_id: &str, command: &str) -> Decision {
    gate.evaluate(&Call { agent_id, task_context: "shell", risk_category: "execute", payload: &json!(command) })
}

/// Four rows, of which the second and the fourth are blocks.
fn filled() -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("logs/gate.db");
    let gate = gate(&path);
    for (agent, command) in [("a", "ls zebra"), ("a", "rm -rf /zebra"), ("b", "pwd"), ("b", "reboot")] {
        decide(&gate, agent, command);
    }
    (folder, path)
}

fn tamper(path: &Path, sql: &str) {
    let unguard = "DROP TRIGGER audit_events_no_update; DROP TRIGGER audit_events_no_delete";
    Connection::open(path).unwrap().execute_batch(&format!("{unguard}; {sql}")).unwrap();
}

fn verify(path: &Path, anchor: Option<&Anchor>) -> Result<Anchor, String> {
    match LogReader::open(path).unwrap().verify(anchor).unwrap() {
        Verification::Intact(head) => Ok(head),
        Verification::Broken(fault) => Err(fault),
    }
}

#[test]
fn rows_are_found_by_filter_and_hold_no_payload() {
    let (_folder, path) = filled();
    let ids =
        |filter| LogReader::open(&path).unwrap().entries(&filter).unwrap().iter().map(|row| row.id).collect::<Vec<_>>();
    let all = Filter { limit: 10, ..Filter::default() };
    assert_eq!(ids(all.clone()), [4, 3, 2, 1]);
    assert_eq!(ids(Filter { decision: Some(Outcome::Fail), ..all.clone() }), [4, 2]);
    assert_eq!(ids(Filter { agent_id: Some("a".into()), offset: 1, ..all.clone() }), [1]);
    assert_eq!(ids(Filter { agent_id: Some("' OR 1=1 --".into()), ..all }), [0; 0]);
    let bytes = String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into_owned();
    assert!(bytes.contains("reboot") && !bytes.contains("zebra"));
}

#[test]
fn rows_cannot_be_changed_by_accident() {
    let (_folder, path) = filled();
    for sql in ["DELETE FROM audit_events", "UPDATE audit_events SET reason = ''"] {
        assert!(Connection::open(&path).unwrap().execute(sql, []).unwrap_err().to_string().contains("append-only"));
    }
}

#[test]
fn an_edit_of_any_column_is_found() {
    let columns = "agent_id task_context risk_category decision risk_score threshold payload_hash reason latency_ms timestamp entry_hash";
    for column in columns.split(' ') {
        let (_folder, path) = filled();
        tamper(&path, &format!("UPDATE audit_events SET {column} = 7 WHERE id = 2"));
        assert_eq!(verify(&path, None), Err("row 2 was edited".into()), "{column}");
    }
}

#[test]
fn removed_and_reordered_rows_are_found() {
    let swap = "UPDATE audit_events SET id = -id WHERE id IN (2, 3); UPDATE audit_events SET id = 5 + id WHERE id < 0";
    for (sql, fault) in [
        ("DELETE FROM audit_events WHERE id = 1", "row 1 is missing"),
        ("DELETE FROM audit_events WHERE id = 3", "row 3 is missing"),
        ("DELETE FROM audit_events WHERE id = 4", "the log ends at row 3, but 4 were written"),
        ("DELETE FROM audit_events", "the log ends at row 0"),
        ("DELETE FROM audit_head", "the record of the last row is missing"),
        (swap, "row 2 does not follow"),
    ] {
        let (_folder, path) = filled();
        tamper(&path, sql);
        assert!(verify(&path, None).unwrap_err().starts_with(fault), "{sql}");
    }
}

#[test]
fn later_rows_do_not_hide_a_removed_end() {
    let (_folder, path) = filled();
    tamper(&path, "DELETE FROM audit_events WHERE id = 4");
    decide(&gate(&path), "a", "ls");
    assert!(verify(&path, None).unwrap_err().starts_with("row 4 is missing"));
}

#[test]
fn only_an_anchor_shows_a_rebuilt_chain() {
    let (_folder, path) = filled();
    let anchor: Anchor = verify(&path, None).unwrap().to_string().parse().unwrap();
    assert_eq!(verify(&path, Some(&anchor)), Ok(anchor.clone()));
    tamper(
        &path,
        "DELETE FROM audit_events WHERE id = 4;
         UPDATE audit_head SET id = 3, entry_hash = (SELECT entry_hash FROM audit_events WHERE id = 3)",
    );
    assert_eq!(verify(&path, None).unwrap().id, 3);
    assert!(verify(&path, Some(&anchor)).unwrap_err().contains("4 were written"));
    decide(&gate(&path), "a", "ls");
    assert!(verify(&path, Some(&anchor)).unwrap_err().contains("rewritten"));
}

#[test]
fn many_writers_of_a_new_file_make_one_chain() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("gate.db");
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                let gate = gate(&path);
                assert!((0..10).all(|_| decide(&gate, "a", "ls").passed));
            });
        }
    });
    assert_eq!(verify(&path, None).unwrap().id, 80);
}

#[test]
fn a_log_that_was_removed_blocks_every_call() {
    let (_folder, path) = filled();
    let gate = gate(&path);
    std::fs::remove_file(&path).unwrap();
    assert!(!decide(&gate, "a", "ls").passed);
}

#[test]
fn another_programs_database_is_left_alone() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("old.db");
    assert!(LogReader::open(&path).is_err() && !path.exists());
    Connection::open(&path).unwrap().execute_batch("CREATE TABLE audit_events (id)").unwrap();
    let before = std::fs::read(&path).unwrap();
    assert!(AuditLog::open(&path).err().unwrap().to_string().contains("not a hash-chained log"));
    assert_eq!(std::fs::read(&path).unwrap(), before);
}
