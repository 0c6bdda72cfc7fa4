import asyncio
import threading
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pytest
from conftest import Project, eventually

from sluice import AsyncSluice, Refused, Review, Sluice, SluiceError
from sluice._runtime import in_thread


def test_each_waiter_gets_its_own_answer(project: Project, sluice: Sluice) -> None:
    first = in_thread(lambda: sluice.ask("a", "First", timeout=timedelta(hours=1), budget_risk=Decimal("1.50")))
    project.pending()
    second = in_thread(lambda: sluice.ask("b", "Second"))
    a, b = project.pending(2)
    project.decide(b, "reject", note="not today")
    assert not second.result()
    assert second.result().ending == "rejected by dana: not today"
    assert not first.done()
    project.decide(a, "approve")
    assert first.result()
    assert first.result().raw["budget_risk"] == "1.50"
    assert sluice.ask("a", "First").id == a["id"]


def test_a_lapsed_approval_is_no_go_ahead(project: Project, sluice: Sluice) -> None:
    sluice.submit("k", "t", valid_for="1s")
    project.decide(project.pending()[0], "approve")
    assert sluice.ask("k", "t")
    project.advance("1s")
    assert not sluice.ask("k", "t")
    assert sluice.ask("k", "t").ending == "approved by dana, but that has lapsed"


def test_a_review_can_be_cancelled_reopened_and_made_stale(sluice: Sluice) -> None:
    file = sluice.upload("a cut.txt", b"frames")
    review = sluice.submit("k", "t", inputs={"script": "v1"}, evidence=[{"type": "file", "content": file}])
    assert sluice.cancel(review, "no longer needed").ending == "cancelled: no longer needed"
    assert sluice.reopen(review.id).state == "pending"
    sluice.set_input("script", "v2")
    assert sluice.review(review).state == "stale"


def test_bad_input_names_its_cause(project: Project, sluice: Sluice) -> None:
    sluice.submit("k", "t", "mail.send", {"to": "a@example.org"})
    with pytest.raises(Refused, match="key_reused"):
        sluice.submit("k", "t", "mail.send", {"to": "b@example.org"})
    with pytest.raises(Refused, match=r"action\.name is required"):
        sluice.submit("other", "t", args={"to": "b@example.org"})
    with pytest.raises(TypeError, match="a set is not"):
        sluice.submit("other", "t", "mail.send", {"to": {"a@example.org"}})
    with pytest.raises(Refused, match="unauthenticated"):
        Sluice(project.url, "not a token").ask("k", "t")
    with pytest.raises(SluiceError, match="not an http or https URL"):
        Sluice("sluice.example.org", "token")
    with pytest.raises(SluiceError, match="line break"):
        Sluice(project.url, "two\nlines")
    with pytest.raises(SluiceError, match="SLUICE_TOKEN"):
        Sluice(project.url, "")


def test_more_waits_than_a_thread_pool_holds_and_one_is_cancelled(project: Project) -> None:
    async def story() -> None:
        sluice = AsyncSluice(project.url, project.agent_token)
        waits = [asyncio.create_task(sluice.ask(str(n), "t", blocks=n)) for n in range(40)]
        pending = await asyncio.to_thread(project.pending, 40)
        project.decide(pending[0], "approve")
        assert await waits.pop()
        for wait in waits:
            wait.cancel()
        assert all(isinstance(e, asyncio.CancelledError) for e in await asyncio.gather(*waits, return_exceptions=True))

    asyncio.run(story())
    assert len(project.items("/reviews")) == 39


@pytest.mark.parametrize("mode", ["blocking", "asyncio"])
def test_fan_out_starts_only_what_is_admitted(project: Project, sluice: Sluice, mode: str) -> None:
    project.admin("PUT", "/policy", "pressure: {min_in_flight: 3, max_in_flight: 3}")
    other, started = AsyncSluice(project.url, project.agent_token), []

    def draw(shot: int, admission: str) -> Review:
        started.append(shot)
        return sluice.ask(str(shot), "t", admission=admission)

    async def draw_async(shot: int, admission: str) -> Review:
        started.append(shot)
        return await other.ask(str(shot), "t", admission=admission)

    if mode == "blocking":
        fan = in_thread(lambda: sluice.fan_out("shots", range(7), draw))
    else:
        fan = in_thread(lambda: asyncio.run(other.fan_out("shots", range(7), draw_async)))
    for decided in range(7):
        pending = project.pending(min(3, 7 - decided))
        assert len(started) <= decided + 3
        project.decide(pending[0], "approve")
    assert [review.key for review in fan.result()] == list("0123456")


def test_fan_out_takes_the_room_of_its_team(project: Project, sluice: Sluice) -> None:
    project.admin("PUT", "/policy", "teams: {support: {}}")

    def admitted(_item: int, _admission: str) -> tuple[int, int]:
        return sluice.pressure("support")["admitted"], sluice.pressure()["admitted"]

    assert sluice.fan_out("refunds", range(2), admitted, team="support") == [(2, 0), (2, 0)]


def test_fan_out_raises_the_first_error_and_gives_back_its_places(project: Project, sluice: Sluice) -> None:
    project.admin("PUT", "/policy", "pressure: {min_in_flight: 2, max_in_flight: 2}")
    started, retrying = [], threading.Event()

    def draw(shot: int, admission: str) -> None:
        started.append(shot)
        if shot == 0:
            retrying.wait()
            raise ValueError("out of ink")
        project.admin("POST", "/pressure/pause", {"reason": "so that the next call waits"})
        retrying.set()
        sluice.ask(str(shot), "t", irreversibility="reversible")

    with pytest.raises(ValueError, match="out of ink"):
        sluice.fan_out("shots", range(9), draw)
    assert sorted(started) == [0, 1]
    project.admin("POST", "/pressure/resume")
    assert eventually(lambda: project.admin("GET", "/pressure")["room"]) == 2


def test_reviews_are_filtered_and_read_past_one_page(sluice: Sluice) -> None:
    for n in range(53):
        sluice.submit(f"shot-{n}", "Render", "shot.render", {"shot": n}, budget_risk=n)
    found = sluice.reviews(action="shot.render", min_amount=Decimal("1.5"), from_=date(2020, 1, 1))
    assert [review.key for review in found] == [f"shot-{n}" for n in range(52, 1, -1)]
    assert len(sluice.reviews(limit=3)) == 3
    assert sluice.reviews(to=datetime(2020, 1, 1, tzinfo=UTC)) == []
    with pytest.raises(Refused, match="max_amount"):
        sluice.reviews(max_amount="lots")
