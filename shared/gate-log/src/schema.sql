CREATE TABLE audit_events (
    id INTEGER PRIMARY KEY,
    agent_id TEXT NOT NULL,
    task_context TEXT NOT NULL,
    risk_category TEXT NOT NULL,
    decision TEXT NOT NULL,
    risk_score REAL NOT NULL,
    threshold REAL NOT NULL,
    payload_hash TEXT NOT NULL,
    reason TEXT NOT NULL,
    latency_ms REAL NOT NULL,
    timestamp REAL NOT NULL,
    previous_hash TEXT NOT NULL,
    entry_hash TEXT NOT NULL
);

-- The last row's id and hash. Without it, a chain that lost its end would still look whole.
CREATE TABLE audit_head (id INTEGER NOT NULL, entry_hash TEXT NOT NULL);
INSERT INTO audit_head VALUES (0, '');

CREATE TRIGGER audit_events_no_update BEFORE UPDATE ON audit_events
BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;

CREATE TRIGGER audit_events_no_delete BEFORE DELETE ON audit_events
BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;

PRAGMA user_version = 1;
