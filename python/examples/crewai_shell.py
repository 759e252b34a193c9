"""A CrewAI tool behind the gate. The tool only says what it would run.

pip install './python[crewai]' && python python/examples/crewai_shell.py
"""

from crewai.tools import BaseTool

from shadow_gate.framework.crewai import AgentActionBlocked, ShadowAuditCrewAITool


class Shell(BaseTool):
    name: str = "shell"
    description: str = "Run a shell command."

    def _run(self, command: str) -> str:
        return f"would run {command}"


gated = ShadowAuditCrewAITool(Shell(), agent_id="ops", risk_category="command_execution")

for command in ["ls -la", "rm -rf /"]:
    try:
        print("passed:", gated.run(command=command))
    except AgentActionBlocked as blocked:
        print("blocked:", blocked.detail)
