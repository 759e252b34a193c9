"""The wheel beside ShadowAudit 0.3.3, on one labelled trace, in one run.

Both get the general taxonomy, the static scorer and a SQLite log in the same folder, synced at every call.
Each round starts with a new gate and a new log, which spares ShadowAudit its slowing with history.

    pip install ./python shadowaudit==0.3.3 && python benchmarks/gate_wheel.py TRACE
"""

import argparse
import json
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import shadowaudit

import shadow_gate

ROUNDS = 7
CALLS_A_ROUND = 360

GATES: dict[str, Callable[[Path], Any]] = {
    "shadow_gate": lambda log: shadow_gate.Gate(audit_logger=shadow_gate.AuditLogger(log)),
    "ShadowAudit": lambda log: shadowaudit.Gate(audit_logger=shadowaudit.AuditLogger(log)),
}


def passes(gate: Any, call: dict[str, Any]) -> bool:
    return bool(gate.evaluate("agent", call["tool_name"], call["risk_category"], call["payload"]).passed)


def median_micros(gate: Any, calls: list[dict[str, Any]]) -> float:
    times = []
    for index in range(CALLS_A_ROUND):
        started = time.perf_counter()
        passes(gate, calls[index % len(calls)])
        times.append((time.perf_counter() - started) * 1e6)
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("trace", type=Path, help='JSON Lines, each with "expect": "allow" or "block"')
    parser.add_argument("--folder", type=Path, help="where the logs go; it should be on a disk")
    arguments = parser.parse_args()
    calls = [json.loads(line) for line in arguments.trace.read_text(encoding="utf-8").splitlines() if line.strip()]

    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        medians: dict[str, list[float]] = {name: [] for name in GATES}
        # They take turns, so that other work on the machine slows both.
        for number in range(ROUNDS):
            for name, make in GATES.items():
                medians[name].append(median_micros(make(Path(folder, f"{name}-{number}.db")), calls))
        for name, make in GATES.items():
            gate = make(Path(folder, f"{name}.db"))
            wrong = [call["expect"] for call in calls if passes(gate, call) != (call["expect"] == "allow")]
            print(
                f"{name}: median {min(medians[name]):.0f} µs in the best of {ROUNDS} rounds, "
                f"{max(medians[name]):.0f} µs in the worst; "
                f"{wrong.count('block')} misses and {wrong.count('allow')} false blocks in {len(calls)} calls"
            )
    print(f"ratio of the best rounds: {min(medians['ShadowAudit']) / min(medians['shadow_gate']):.1f}")


if __name__ == "__main__":
    main()
