import asyncio
from collections.abc import Callable
from typing import Any

import pytest
from conftest import Notebook
from crewai import Agent, BaseLLM, Crew, Task
from crewai.tools import BaseTool

from shadow_gate import AuditLogger
from shadow_gate.framework.crewai import AgentActionBlocked, ShadowAuditCrewAITool


def arguments(gated: BaseTool, command: str) -> dict[str, Any]:
    [name] = gated.args_schema.model_fields
    return {name: command}


WAYS: dict[str, Callable[[BaseTool, str], Any]] = {
    "run": lambda gated, command: gated.run(command),
    "run by name": lambda gated, command: gated.run(**arguments(gated, command)),
    "arun": lambda gated, command: asyncio.run(gated.arun(**arguments(gated, command))),
    "invoke": lambda gated, command: gated.to_structured_tool().invoke(arguments(gated, command)),
    "ainvoke": lambda gated, command: asyncio.run(gated.to_structured_tool().ainvoke(arguments(gated, command))),
    "_run": lambda gated, command: gated._run(command),
}


def shell(notebook: Notebook, **fields: Any) -> BaseTool:
    class Shell(BaseTool):
        name: str = "shell"
        description: str = "Run a command."

        def _run(self, command: str) -> str:
            return notebook.run(command)

        async def _arun(self, command: str) -> str:
            return notebook.run(command)

    return Shell(**fields)


@pytest.mark.parametrize("is_plain", [False, True])
@pytest.mark.parametrize("way", WAYS)
def test_every_way_in_is_gated_once(way: str, is_plain: bool, notebook: Notebook) -> None:
    gated = ShadowAuditCrewAITool(notebook if is_plain else shell(notebook), "ops", "command_execution")
    assert isinstance(gated, BaseTool)
    assert WAYS[way](gated, "ls -la") == "noted"
    with pytest.raises(AgentActionBlocked):
        WAYS[way](gated, "rm -rf /")
    assert notebook.inputs == ["ls -la"]
    assert [event["decision"] for event in AuditLogger().get_events()] == ["fail", "pass"]


def test_the_tools_own_settings_hold(notebook: Notebook) -> None:
    inner = shell(notebook, max_usage_count=1, result_as_answer=True)
    gated = ShadowAuditCrewAITool(inner, "ops", "execute")
    assert (gated.formatted_description, gated.result_as_answer) == (inner.formatted_description, True)
    gated.run("ls")
    gated.run("pwd")
    assert notebook.inputs == ["ls"]


def test_a_crew_hands_a_block_to_its_model(notebook: Notebook) -> None:
    replies = [
        'Thought: clean up\nAction: shell\nAction Input: {"command": "rm -rf /"}',
        'Thought: look instead\nAction: shell\nAction Input: {"command": "ls -la"}',
        "Thought: done\nFinal Answer: done",
    ]
    prompts: list[str] = []

    class Scripted(BaseLLM):
        def call(self, messages: Any, *args: Any, **kwargs: Any) -> str:
            prompts.append(str(messages))
            return replies.pop(0)

    gated = ShadowAuditCrewAITool(shell(notebook), "ops", "execute")
    agent = Agent(role="ops", goal="tidy", backstory="none", tools=[gated], llm=Scripted(model="scripted"))
    task = Task(description="Tidy up.", expected_output="done", agent=agent)
    assert str(Crew(agents=[agent], tasks=[task]).kickoff()) == "done"
    assert "The gate blocked shell" in prompts[1]
    assert notebook.inputs == ["ls -la"]
