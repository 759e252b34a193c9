from collections.abc import Callable
from os import PathLike
from typing import final

DEFAULT_LOG_PATH: str
LOG_PATH_VARIABLE: str

@final
class Log:
    def __new__(cls, path: str | PathLike[str]) -> Log: ...
    def entries(self, agent_id: str | None, limit: int, offset: int) -> str: ...
    def verify(self, anchor: str | None) -> tuple[bool, str]: ...

@final
class Gate:
    def __new__(
        cls, taxonomy: str | PathLike[str], scorer: str, score: Callable[[str, str, str], float] | None, log: Log
    ) -> Gate: ...
    def evaluate(
        self, agent_id: str, task_context: str, risk_category: str, payload: object
    ) -> tuple[bool, float, float, str, float, float, int, str]: ...

def score(payload: object, config: object, adaptive: bool) -> float: ...
