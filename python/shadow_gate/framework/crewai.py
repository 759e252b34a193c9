"""A CrewAI tool behind the gate."""

import asyncio
from typing import Any

from crewai.tools import BaseTool
from pydantic import PrivateAttr

from shadow_gate import AgentActionBlocked, Gate
from shadow_gate.framework._plain_tool import PlainTool, TextInput, only_text, run_async, schema_of

__all__ = ["AgentActionBlocked", "ShadowAuditCrewAITool"]


class ShadowAuditCrewAITool(BaseTool):
    """Stands in for `tool`. A block raises `AgentActionBlocked`, which a crew hands to its model as text.

    `run`, `arun` and the structured tool that an agent calls all lead to `_run` or `_arun`, where the gate is.
    """

    _tool: PlainTool = PrivateAttr()
    _gate: Gate = PrivateAttr()
    _agent_id: str = PrivateAttr()
    _risk_category: str = PrivateAttr()

    def __init__(
        self, tool: PlainTool, agent_id: str, risk_category: str, gate: Gate | None = None, **fields: Any
    ) -> None:
        names = BaseTool.model_fields if isinstance(tool, BaseTool) else ("name", "description")
        super().__init__(**{name: getattr(tool, name) for name in names} | {"args_schema": schema_of(tool)} | fields)
        self._tool = tool
        self._gate = gate or Gate()
        self._agent_id = agent_id
        self._risk_category = risk_category

    def _run(self, *args: Any, **kwargs: Any) -> Any:
        self._enforce(args, kwargs)
        # This tool has already validated the arguments and counted the use.
        if isinstance(self._tool, BaseTool):
            return self._tool._run(*args, **kwargs)
        return self._tool.run(self._plain_input(args, kwargs))

    async def _arun(self, *args: Any, **kwargs: Any) -> Any:
        await asyncio.to_thread(self._enforce, args, kwargs)
        if isinstance(self._tool, BaseTool):
            return await self._tool._arun(*args, **kwargs)
        return await run_async(self._tool, self._plain_input(args, kwargs))

    def _enforce(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self._gate.enforce(self._agent_id, self.name, self._risk_category, self._payload(args, kwargs))

    def _payload(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """One string or dict as it is; several arguments by their names."""
        if len(args) == 1 and not kwargs and isinstance(args[0], str | dict):
            return args[0]
        names = list(self.args_schema.model_fields)
        named = dict(zip(names, args, strict=False))
        if len(args) > len(names) or named.keys() & kwargs.keys():
            return {"args": args, "kwargs": kwargs}
        return named | kwargs

    def _plain_input(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        payload = self._payload(args, kwargs)
        return only_text(payload) if self.args_schema is TextInput else payload
