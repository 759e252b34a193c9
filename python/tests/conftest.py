"""The tools in these tests only note what they are given. No command is ever run."""

import os
import socket
import tempfile
from pathlib import Path
from typing import Any

import pytest

# The frameworks read these on import: no account, no telemetry, and none of the user's files.
_home = tempfile.TemporaryDirectory()
os.environ.clear()
os.environ.update(
    HOME=_home.name,
    CREWAI_DISABLE_TELEMETRY="true",
    CREWAI_DISABLE_TRACKING="true",
    CREWAI_DISABLE_VERSION_CHECK="true",
    CREWAI_TRACING_ENABLED="false",
    OTEL_SDK_DISABLED="true",
    LANGSMITH_TRACING="false",
    AWS_EC2_METADATA_DISABLED="true",
    PYTHON_DOTENV_DISABLED="true",
)


class Notebook:
    """A tool of no framework."""

    name = "notebook"
    description = "Notes its input."

    def __init__(self) -> None:
        self.inputs: list[Any] = []

    def run(self, tool_input: Any) -> str:
        self.inputs.append(tool_input)
        return "noted"


@pytest.fixture
def notebook() -> Notebook:
    return Notebook()


@pytest.fixture(autouse=True)
def offline_in_an_empty_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    def refuse(*args: Any, **kwargs: Any) -> None:
        pytest.fail("a test tried to use the network")

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
