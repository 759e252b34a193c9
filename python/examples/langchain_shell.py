"""A LangChain tool behind the gate. The tool only says what it would run.

pip install './python[langchain]' && python python/examples/langchain_shell.py
"""

from langchain_core.tools import tool

from shadow_gate.framework.langchain import AgentActionBlocked, ShadowAuditTool


@tool
def shell(command: str) -> str:
    """Run a shell command."""
    return f"would run {command}"


gated = ShadowAuditTool(shell, agent_id="ops", risk_category="command_execution")

for command in ["ls -la", "rm -rf /"]:
    try:
        print("passed:", gated.invoke({"command": command}))
    except AgentActionBlocked as blocked:
        print("blocked:", blocked.detail)
