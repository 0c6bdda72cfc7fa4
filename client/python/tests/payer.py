"""A worker that pays one invoice, at a bank that is a file: payer.py LEDGER RECOVERY [die]."""

import os
import signal
import sys
from pathlib import Path
from typing import Any

from sluice import Sluice, current_attempt

ledger = Path(sys.argv[1])
recovery: Any = sys.argv[2]


def find(invoice: str, amount: str) -> str | None:
    return "receipt-1" if current_attempt().key in ledger.read_text().split() else None


@Sluice().gated(
    "invoice.pay",
    key="{invoice}/pay",
    budget="payments",
    cost="{amount}",
    recovery=recovery,
    lookup=find if recovery == "lookup" else None,
)
def pay(invoice: str, amount: str) -> str:
    if recovery != "idempotent" or not find(invoice, amount):  # only then does the bank itself know the key
        with ledger.open("a") as file:
            print(current_attempt().key, file=file)
    if "die" in sys.argv:
        os.kill(os.getpid(), signal.SIGKILL)
    return "receipt-1"


print(pay("inv-1042", "12.50"))
