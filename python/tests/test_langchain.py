import asyncio
import copy
from collections.abc import Callable
from typing import Annotated, Any

import pytest
from conftest import Notebook
from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool, InjectedToolArg, StructuredTool, Tool, tool
from langchain_core.utils.function_calling import convert_to_openai_tool

from shadow_gate import AuditLogger
from shadow_gate.framework.langchain import AgentActionBlocked, ShadowAuditTool, shadowaudit_guard


def arguments(gated: BaseTool, command: str) -> dict[str, Any]:
    """As a model would send them."""
    [name] = convert_to_openai_tool(gated)["function"]["parameters"]["properties"]
    return {name: command}


def tool_call(gated: BaseTool, command: str) -> Any:
    return {"type": "tool_call", "id": "1", "name": gated.name, "args": arguments(gated, command)}


WAYS: dict[str, Callable[[BaseTool, str], Any]] = {
    "run": lambda gated, command: gated.run(command),
    "arun": lambda gated, command: asyncio.run(gated.arun(command)),
    "invoke": lambda gated, command: gated.invoke(arguments(gated, command)),
    "ainvoke": lambda gated, command: asyncio.run(gated.ainvoke(arguments(gated, command))),
    "tool call": lambda gated, command: gated.invoke(tool_call(gated, command)).content,
    "batch": lambda gated, command: gated.batch([command])[0],
    "stream": lambda gated, command: next(gated.stream(command)),
    "bound": lambda gated, command: gated.with_config(tags=["a"]).invoke(command),
    "copied": lambda gated, command: copy.copy(gated).invoke(command),
    "_run": lambda gated, command: gated._run(command),
    "_arun": lambda gated, command: asyncio.run(gated._arun(command)),
}


def make(kind: str, notebook: Notebook) -> Any:
    def shell(command: str) -> str:
        """Run a command."""
        return notebook.run(command)

    class Shell(BaseTool):
        name: str = "shell"
        description: str = "Run a command."

        def _run(self, command: str) -> str:
            return notebook.run(command)

    simple = Tool("shell", shell, "Run a command.")
    return {"decorated": StructuredTool.from_function(shell), "subclass": Shell(), "simple": simple, "plain": notebook}[
        kind
    ]


@pytest.mark.parametrize("kind", ["decorated", "subclass", "simple", "plain"])
@pytest.mark.parametrize("way", WAYS)
def test_every_way_in_is_gated_once(way: str, kind: str, notebook: Notebook) -> None:
    gated = ShadowAuditTool(make(kind, notebook), "ops", "command_execution")
    assert isinstance(gated, BaseTool)
    assert WAYS[way](gated, "ls -la") == "noted"
    with pytest.raises(AgentActionBlocked) as raised:
        WAYS[way](gated, "rm -rf /")
    assert raised.value.gate_result is not None and raised.value.gate_result.risk_score == 1
    assert notebook.inputs == ["ls -la"]
    assert [event["decision"] for event in AuditLogger().get_events()] == ["fail", "pass"]


@pytest.mark.parametrize("kind", ["decorated", "subclass"])
def test_the_model_sees_the_same_tool(kind: str, notebook: Notebook) -> None:
    inner = make(kind, notebook)
    assert convert_to_openai_tool(ShadowAuditTool(inner, "ops", "execute")) == convert_to_openai_tool(inner)


def test_a_block_can_go_back_to_the_model(notebook: Notebook) -> None:
    gated = ShadowAuditTool(make("decorated", notebook), "ops", "execute", handle_tool_error=True)
    message = gated.invoke(tool_call(gated, "git reset --hard"))
    assert isinstance(message, ToolMessage) and message.status == "error"
    assert "discards uncommitted work" in message.content
    assert notebook.inputs == []


def test_injected_arguments_reach_the_tool_unjudged() -> None:
    @tool(response_format="content_and_artifact")
    def shell(command: str, history: Annotated[list[str], InjectedToolArg]) -> tuple[str, list[str]]:
        """Run a command."""
        return command, history

    call: Any = {"type": "tool_call", "id": "1", "name": "shell", "args": {"command": "ls", "history": ["delete it"]}}
    assert ShadowAuditTool(shell, "ops", "execute").invoke(call).artifact == ["delete it"]


def test_a_plain_tool_gets_a_dict_as_it_came(notebook: Notebook) -> None:
    ShadowAuditTool(notebook, "ops", "payment_initiation").run({"amount": 5})
    assert notebook.inputs == [{"amount": 5}]


def test_the_guard_goes_below_the_tool_decorator() -> None:
    @tool
    @shadowaudit_guard("ops", "execute")
    def shell(command: str) -> str:
        """Run a command."""
        return command

    assert shell.invoke({"command": "ls"}) == "ls"
    with pytest.raises(AgentActionBlocked):
        shell.invoke({"command": "rm -rf /"})
