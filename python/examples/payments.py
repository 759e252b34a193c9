"""A plain function behind the gate, with a scorer of your own on top of the built-in one.

pip install ./python && python python/examples/payments.py
"""

from decimal import Decimal
from typing import Any

from shadow_gate import AgentActionBlocked, Gate, KeywordScorer, shadowaudit_guard


class KnownPayees(KeywordScorer):
    def score(
        self,
        payload: dict[str, Any],
        risk_keywords: list[str],
        category_config: dict[str, Any] | None = None,
        agent_id: str | None = None,
    ) -> float:
        if payload["payee"] not in {"landlord", "printer"}:
            return 1.0
        return super().score(payload, risk_keywords, category_config, agent_id)


gate = Gate(taxonomy_path="financial", scorer=KnownPayees())


@shadowaudit_guard(agent_id="accounts", risk_category="payment_initiation", gate=gate)
def pay(payee: str, amount: Decimal) -> str:
    return f"would pay {amount} to {payee}"


for payee, amount in [("printer", "89.90"), ("printer", "250000"), ("stranger", "5")]:
    try:
        print("passed:", pay(payee, Decimal(amount)))
    except AgentActionBlocked as blocked:
        print("blocked:", blocked.detail)

print("The log's anchor:", gate.audit_logger.verify().anchor)
