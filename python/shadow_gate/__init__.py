"""A deterministic, fail-closed check on an agent's tool calls."""

from shadow_gate._gate import AgentActionBlocked, Gate, GateMetadata, GateResult
from shadow_gate._guard import shadowaudit_guard
from shadow_gate._log import AuditLogger, Verification
from shadow_gate._scorers import AdaptiveScorer, BaseScorer, KeywordScorer

__all__ = [
    "AdaptiveScorer",
    "AgentActionBlocked",
    "AuditLogger",
    "BaseScorer",
    "Gate",
    "GateMetadata",
    "GateResult",
    "KeywordScorer",
    "Verification",
    "shadowaudit_guard",
]
