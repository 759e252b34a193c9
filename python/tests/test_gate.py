import asyncio
import hashlib
import inspect
import json
import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import pytest

from shadow_gate import (
    AdaptiveScorer,
    AgentActionBlocked,
    AuditLogger,
    BaseScorer,
    Gate,
    GateResult,
    KeywordScorer,
    shadowaudit_guard,
)


def decide(payload: object, category: str | None = "execute", gate: Gate | None = None) -> GateResult:
    return (gate or Gate()).evaluate("agent", "test", category, payload)


class Fixed(BaseScorer):
    def __init__(self, answer: Any) -> None:
        self.answer = answer
        self.asked: list[Any] = []

    def score(self, *args: Any, **kwargs: Any) -> Any:
        self.asked = [*args, kwargs]
        if isinstance(self.answer, Exception):
            raise self.answer
        return self.answer


@dataclass
class Job:
    command: str


def test_a_decision_is_logged_on_disk_with_the_payloads_hash() -> None:
    payload = {"command": "ls é", "a": [1, 2.5, None, True]}
    result = decide(payload)
    compact = json.dumps(payload, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    payload_hash = hashlib.sha256(compact.encode()).hexdigest()
    assert result and (result.risk_score, result.threshold) == (0, 0.2)
    assert result.metadata == {
        "K": 1,
        "V": 0,
        "delta": 0.2,
        "payload_hash": payload_hash,
        "scorer_type": "KeywordScorer",
    }
    [event] = AuditLogger("shadow-gate.db").get_events()
    assert (event["decision"], event["payload_hash"]) == ("pass", payload_hash)


@pytest.mark.parametrize("category", ["no_such_category", None])
def test_an_unknown_category_blocks(category: str | None) -> None:
    result = decide("ls", category)
    assert not result and result.reason.startswith("Unknown risk category")


@pytest.mark.parametrize(
    ("payload", "passes"),
    [
        ({"amount": Decimal("12.500")}, True),
        ({"amount": Decimal("250000")}, False),
        ({"amount": float("nan")}, False),
        ({"amount": 10**30}, False),
        ({"command": b"rm -rf /"}, False),
        ({"command": ("rm", "-rf", Path("/"))}, False),
        ({"jobs": [Job("rm -rf /")]}, False),
        ({"jobs": [Job("ls")], 1: {"a"}}, True),
        ({1: "rm -rf /", "1": "ls"}, False),
    ],
)
def test_pythons_own_values_are_understood(payload: object, passes: bool) -> None:
    assert decide(payload).passed == passes


def test_a_cycle_or_a_huge_payload_is_blocked_and_logged() -> None:
    cycle: list[Any] = []
    cycle.append(cycle)
    doubled: list[Any] = []
    for _ in range(30):
        doubled = [doubled, doubled]
    assert "deeper than" in decide(cycle).reason
    assert "larger than" in decide(doubled).reason
    assert [event["decision"] for event in AuditLogger().get_events()] == ["fail", "fail"]


def test_a_users_scorer_gets_the_category_and_decides(tmp_path: Path) -> None:
    category = {"delta": 0.5, "risk_keywords": ["a"], "description": "", "weight": 3}
    (tmp_path / "own.json").write_text(json.dumps({"categories": {"own": category}}))
    scorer = Fixed(0.5)
    assert decide({"b": 1}, "own", Gate(taxonomy_path=tmp_path / "own.json", scorer=scorer))
    config = category | {"name": "own", "K": 1, "V": 0, "daily_calls": 0}
    assert scorer.asked == [{"b": 1}, ["a"], config, {"agent_id": "agent"}]


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("answer", [0.21, float("nan"), -1, None, "0", KeyError("zebra")])
def test_a_faulty_scorer_blocks_without_quoting_its_error(answer: Any) -> None:
    result = decide("ls", gate=Gate(scorer=Fixed(answer)))
    assert not result and "zebra" not in result.reason


def test_the_built_in_scorers_can_be_called_and_extended() -> None:
    class Extended(AdaptiveScorer):
        pass

    assert KeywordScorer().score({"note": "LAUNCH it"}, ["launch"]) == 0.6
    for scorer in [AdaptiveScorer(), Extended()]:
        gate = Gate(scorer=scorer)
        assert decide("rm a.txt", gate=gate)
        assert not any(decide("rm -rf /", gate=gate) for _ in range(6))
        assert not decide("rm a.txt", gate=gate)


def test_bad_settings_fail_at_once(tmp_path: Path) -> None:
    (tmp_path / "bad.json").write_text('{\n"categories": 1}')
    with pytest.raises(ValueError, match=r"bad\.json.*line 2"):
        Gate(taxonomy_path="bad.json")
    with pytest.raises(OSError, match="not a database"):
        AuditLogger("bad.json")


def test_threads_and_forked_processes_write_one_chain() -> None:
    gate, other = Gate(), Gate()

    def work() -> None:
        assert all(decide("ls", gate=each) for each in [gate, other] * 10)

    work()
    children = [multiprocessing.get_context("fork").Process(target=work) for _ in range(3)]
    for child in children:
        child.start()
    with ThreadPoolExecutor(4) as pool:
        for future in [pool.submit(work) for _ in range(4)]:
            future.result()
    for child in children:
        child.join()
    assert [child.exitcode for child in children] == [0, 0, 0]
    anchor = gate.audit_logger.verify().anchor
    assert anchor and anchor.startswith("160:")
    assert not gate.audit_logger.verify(anchor.replace("160:", "159:"))


def test_a_guarded_function_keeps_its_signature_and_is_judged_by_name() -> None:
    @shadowaudit_guard("agent", "payment_initiation")
    def pay(payee: str, amount: float = 50_000) -> str:
        return payee

    assert list(inspect.signature(pay).parameters) == ["payee", "amount"]
    assert pay("printer", 5) == "printer"
    with pytest.raises(AgentActionBlocked, match="over the limit") as raised:
        pay("printer")
    assert pickle.loads(pickle.dumps(raised.value)).gate_result == raised.value.gate_result


def test_a_guarded_coroutine_stays_one() -> None:
    @shadowaudit_guard("agent", "execute")
    async def shell(command: str) -> str:
        return command

    assert inspect.iscoroutinefunction(shell)
    assert asyncio.run(shell("ls -la")) == "ls -la"
    with pytest.raises(AgentActionBlocked):
        asyncio.run(shell("rm -rf /"))


@pytest.mark.parametrize(
    ("name", "expected"),
    [("langchain_shell", "passed blocked"), ("crewai_shell", "passed blocked"), ("payments", "passed blocked blocked")],
)
def test_the_examples_run(name: str, expected: str) -> None:
    example = Path(__file__).parent.parent / "examples" / f"{name}.py"
    output = subprocess.run([sys.executable, example], capture_output=True, text=True, check=True).stdout
    assert " ".join(line.split(":")[0] for line in output.splitlines()).startswith(expected)
