"""Stands in for your application in the snippets of docs/integrations.md, so that they run as they are."""

from typing import Any


class Bank:
    """A bank that moves no money."""

    def __init__(self) -> None:
        self.payments: dict[str, dict[str, str]] = {}

    def pay(self, invoice: str, amount: str) -> dict[str, str]:
        self.payments[invoice] = {"invoice": invoice, "paid": amount}
        return self.payments[invoice]

    def find(self, invoice: str, amount: str) -> dict[str, str] | None:
        return self.payments.get(invoice)


bank = Bank()


def refund(order: int, amount: float) -> str:
    """Refund an order."""
    return f"Refunded {amount} on order {order}."


def chat_model() -> Any:
    """A model that asks for one refund, with no network."""
    from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage

    class Scripted(GenericFakeChatModel):
        def bind_tools(self, *_: Any, **__: Any) -> "Scripted":
            return self

    call = {"id": "1", "name": "refund", "args": {"order": 7, "amount": 40}}
    return Scripted(messages=iter([AIMessage("", tool_calls=[call]), AIMessage("That is dealt with.")]))
