"""The audit log."""

import json
import os
import weakref
from dataclasses import dataclass
from typing import Any

from shadow_gate import _native

# One connection to each file: after a fork, SQLite's locks are right again only once all inherited ones are closed.
_open_logs: "weakref.WeakValueDictionary[str, _native.Log]" = weakref.WeakValueDictionary()


@dataclass(frozen=True)
class Verification:
    """True if the chain is intact."""

    anchor: str | None
    """For an intact chain. Keep it elsewhere: only an anchor shows that a whole chain was rebuilt."""
    fault: str | None

    def __bool__(self) -> bool:
        return self.fault is None


class AuditLogger:
    """An append-only, hash-chained SQLite file: `db_path`, or $SHADOW_GATE_LOG, or ./shadow-gate.db."""

    def __init__(self, db_path: str | os.PathLike[str] | None = None) -> None:
        if db_path == ":memory:":
            raise ValueError("The audit log is always a file. Give its path.")
        self.path = os.path.realpath(db_path or os.environ.get(_native.LOG_PATH_VARIABLE) or _native.DEFAULT_LOG_PATH)
        shared = _open_logs.get(self.path) if os.path.exists(self.path) else None
        self._log = _open_logs[self.path] = shared or _native.Log(self.path)

    def get_events(self, agent_id: str | None = None, limit: int = 100, offset: int = 0) -> list[dict[str, Any]]:
        """The newest first."""
        events: list[dict[str, Any]] = json.loads(self._log.entries(agent_id, limit, offset))
        return events

    def verify(self, anchor: str | None = None) -> Verification:
        """Finds an edited, removed or reordered row. `anchor` is from an earlier verification."""
        is_intact, text = self._log.verify(anchor)
        return Verification(anchor=text, fault=None) if is_intact else Verification(anchor=None, fault=text)
