"""A LangChain tool behind the gate."""

import asyncio
from typing import Any

from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, StructuredTool, ToolException
from pydantic import PrivateAttr

from shadow_gate import AgentActionBlocked, Gate, shadowaudit_guard
from shadow_gate.framework._plain_tool import PlainTool, TextInput, only_text, run_async, schema_of

__all__ = ["AgentActionBlocked", "ShadowAuditTool", "shadowaudit_guard"]


class ToolBlocked(AgentActionBlocked, ToolException):
    """Also a ToolException, so that `handle_tool_error` can hand it to the model as text."""


class ShadowAuditTool(BaseTool):
    """Stands in for `tool`. A block raises `AgentActionBlocked`, or with `handle_tool_error=True` is the tool's answer.

    `invoke`, `batch` and `stream` all lead to `run` or `arun`, where the gate is.
    """

    _tool: BaseTool = PrivateAttr()
    _gate: Gate = PrivateAttr()
    _agent_id: str = PrivateAttr()
    _risk_category: str = PrivateAttr()

    def __init__(
        self, tool: PlainTool, agent_id: str, risk_category: str, gate: Gate | None = None, **fields: Any
    ) -> None:
        inner = tool if isinstance(tool, BaseTool) else _as_tool(tool)
        super().__init__(**{name: getattr(inner, name) for name in BaseTool.model_fields} | fields)
        self._tool = inner
        self._gate = gate or Gate()
        self._agent_id = agent_id
        self._risk_category = risk_category

    @property
    def args(self) -> dict[str, Any]:
        return self._tool.args

    def get_input_schema(self, config: RunnableConfig | None = None) -> Any:
        is_single_text = self._tool.args_schema is None and self._tool.args.keys() == {"tool_input"}
        return TextInput if is_single_text else self._tool.get_input_schema(config)

    def run(self, tool_input: str | dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        return self._tool_for(tool_input).run(self._as_declared(tool_input), *args, **kwargs)

    async def arun(self, tool_input: str | dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        tool = await asyncio.to_thread(self._tool_for, tool_input)
        return await tool.arun(self._as_declared(tool_input), *args, **kwargs)

    def _run(self, *args: Any, **kwargs: Any) -> Any:
        return self.run(*args) if args else self.run(kwargs)

    def _as_declared(self, tool_input: str | dict[str, Any]) -> Any:
        return only_text(tool_input) if self.get_input_schema() is TextInput else tool_input

    def _tool_for(self, tool_input: str | dict[str, Any]) -> BaseTool:
        """The real tool, or on a block one that only refuses, so that callbacks and error handling work as usual."""
        # Injected arguments, such as an agent's whole state, come from the program and not from the model.
        payload = self._tool._filter_injected_args(tool_input) if isinstance(tool_input, dict) else tool_input
        try:
            self._gate.enforce(self._agent_id, self.name, self._risk_category, payload)
        except AgentActionBlocked as blocked:
            shared = {name: getattr(self, name) for name in BaseTool.model_fields if name != "args_schema"}
            return _Refusal(error=ToolBlocked(blocked.detail, blocked.gate_result), **shared)
        return self._tool


class _Refusal(BaseTool):
    error: ToolBlocked

    def _to_args_and_kwargs(self, *args: Any, **kwargs: Any) -> Any:
        return (), {}

    def _run(self) -> Any:
        raise self.error


def _as_tool(tool: PlainTool) -> BaseTool:
    def run(*args: Any, **kwargs: Any) -> Any:
        return tool.run(*args or [kwargs])

    async def arun(*args: Any, **kwargs: Any) -> Any:
        return await run_async(tool, *args or [kwargs])

    return _Plain(name=tool.name, description=tool.description, args_schema=schema_of(tool), func=run, coroutine=arun)


class _Plain(StructuredTool):
    """Hands on its input as it came: a plain tool takes one string or one dict."""

    def _parse_input(self, tool_input: str | dict[str, Any], tool_call_id: str | None) -> str | dict[str, Any]:
        return tool_input
