"""Tools that belong to no framework."""

import asyncio
import inspect
from typing import Any, Protocol

from pydantic import BaseModel


class PlainTool(Protocol):
    """Any object with a name, a description and `run()`."""

    @property
    def name(self) -> str: ...
    @property
    def description(self) -> str: ...
    @property
    def run(self) -> Any: ...


class TextInput(BaseModel):
    """The arguments of a tool that declares none."""

    input: str


def schema_of(tool: PlainTool) -> Any:
    return getattr(tool, "args_schema", None) or TextInput


def only_text(arguments: Any) -> Any:
    """The string in {"input": string}, or else the arguments as they are."""
    return arguments["input"] if isinstance(arguments, dict) and arguments.keys() == {"input"} else arguments


async def run_async(tool: PlainTool, *args: Any, **kwargs: Any) -> Any:
    result = await asyncio.to_thread(getattr(tool, "arun", tool.run), *args, **kwargs)
    return await result if inspect.isawaitable(result) else result
