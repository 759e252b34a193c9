"""The gate and its results."""

import json
import os
from dataclasses import dataclass
from functools import partial
from typing import Any, TypedDict

from shadow_gate import _native
from shadow_gate._log import AuditLogger
from shadow_gate._scorers import AdaptiveScorer, BaseScorer, KeywordScorer


class GateMetadata(TypedDict):
    K: float
    V: int
    delta: float
    payload_hash: str
    scorer_type: str


@dataclass(frozen=True)
class GateResult:
    """True if the call may run."""

    passed: bool
    risk_score: float
    threshold: float
    risk_category: str | None
    reason: str
    latency_ms: float
    metadata: GateMetadata

    def __bool__(self) -> bool:
        return self.passed


class AgentActionBlocked(Exception):
    """The gate blocked a call, and the tool did not run."""

    def __init__(self, detail: str, gate_result: GateResult | None = None) -> None:
        super().__init__(detail)
        self.detail = detail
        self.gate_result = gate_result


class Gate:
    """Decides tool calls, and logs each decision. Threads may share one.

    `taxonomy_path` is a JSON file, or "general" (the default), "financial" or "legal".
    """

    def __init__(
        self,
        *,
        taxonomy_path: str | os.PathLike[str] | None = None,
        scorer: BaseScorer | None = None,
        audit_logger: AuditLogger | None = None,
    ) -> None:
        scorer = KeywordScorer() if scorer is None else scorer
        self.audit_logger = audit_logger or AuditLogger()
        self._scorer_type = type(scorer).__name__
        score = None if type(scorer) in (KeywordScorer, AdaptiveScorer) else partial(_score, scorer)
        taxonomy = "general" if taxonomy_path is None else taxonomy_path
        self._gate = _native.Gate(taxonomy, self._scorer_type, score, self.audit_logger._log)

    def evaluate(self, agent_id: str, task_context: str, risk_category: str | None, payload: object) -> GateResult:
        """A string stands for {"input": string}."""
        payload = {"input": payload} if isinstance(payload, str) else payload
        passed, score, threshold, reason, latency_ms, k, v, payload_hash = self._gate.evaluate(
            agent_id, task_context, risk_category or "", payload
        )
        metadata = GateMetadata(K=k, V=v, delta=threshold, payload_hash=payload_hash, scorer_type=self._scorer_type)
        return GateResult(passed, score, threshold, risk_category, reason, latency_ms, metadata)

    def enforce(self, agent_id: str, task_context: str, risk_category: str | None, payload: object) -> None:
        """Like `evaluate`, but a block raises `AgentActionBlocked`."""
        result = self.evaluate(agent_id, task_context, risk_category, payload)
        if not result.passed:
            raise AgentActionBlocked(f"The gate blocked {task_context}. {result.reason}", result)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Gate":
        """Frameworks copy their tools. The copies keep one gate, and so one record of each agent."""
        return self


def _score(scorer: BaseScorer, payload: str, category: str, agent_id: str) -> float:
    config = json.loads(category)
    return scorer.score(json.loads(payload), config["risk_keywords"], config, agent_id=agent_id)
