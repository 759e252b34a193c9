"""Scorers. A call passes when its score is at most its category's delta."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from shadow_gate import _native


class BaseScorer(ABC):
    @abstractmethod
    def score(
        self,
        payload: dict[str, Any],
        risk_keywords: list[str],
        category_config: dict[str, Any] | None = None,
        agent_id: str | None = None,
    ) -> float:
        """From 0 to 1. Any other value, or an exception, blocks the call.

        `payload` holds JSON's types only. `category_config` is the taxonomy's entry, with its `name` and the
        agent's `K`, `V` and `daily_calls`.
        """


class KeywordScorer(BaseScorer):
    """The static scorer: rules for commands, queries, paths, URLs and amounts; keywords for free text."""

    _adapts: ClassVar[bool] = False

    def score(
        self,
        payload: dict[str, Any],
        risk_keywords: list[str],
        category_config: dict[str, Any] | None = None,
        agent_id: str | None = None,
    ) -> float:
        config = {"delta": 0, **(category_config or {}), "risk_keywords": risk_keywords}
        return _native.score(payload, config, self._adapts)


class AdaptiveScorer(KeywordScorer):
    """The static score, raised for an agent that is often blocked or calls in a burst."""

    _adapts = True
