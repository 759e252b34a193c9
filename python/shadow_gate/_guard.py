"""A gate in front of a plain function."""

import asyncio
import functools
import inspect
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

from shadow_gate._gate import Gate

P = ParamSpec("P")
R = TypeVar("R")


def shadowaudit_guard(
    agent_id: str, risk_category: str, gate: Gate | None = None
) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Judges each call by its arguments, under their names and with their defaults. A block raises.

    Put it below a framework's `@tool`.
    """
    enforce = (gate or Gate()).enforce

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        is_routine = inspect.isroutine(function)
        if not is_routine:
            raise TypeError("shadowaudit_guard takes a function. Put it below @tool, or wrap the tool in an adapter.")
        signature = inspect.signature(function)

        def check(*args: Any, **kwargs: Any) -> None:
            bound = signature.bind(*args, **kwargs)
            bound.apply_defaults()
            payload = {name: value for name, value in bound.arguments.items() if name not in ("self", "cls")}
            enforce(agent_id, function.__name__, risk_category, payload)

        @functools.wraps(function)
        def guarded(*args: P.args, **kwargs: P.kwargs) -> R:
            check(*args, **kwargs)
            return function(*args, **kwargs)

        @functools.wraps(function)
        async def guarded_async(*args: P.args, **kwargs: P.kwargs) -> Any:
            await asyncio.to_thread(check, *args, **kwargs)
            return await cast(Any, function(*args, **kwargs))

        return cast(Callable[P, R], guarded_async) if inspect.iscoroutinefunction(function) else guarded

    return decorate
