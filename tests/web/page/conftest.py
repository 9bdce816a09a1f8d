import pytest
from playwright.sync_api import expect

from benchmarks.harness import Visitor, chromium
from tests.support import trays

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser, server):
    """Open the page in a new browser profile. It may neither fail nor contact another host."""
    contexts, faults = [], []

    def open_page(url=server.url, beside=None, script="", **options):
        """`beside` is a visitor whose browser gets another tab."""
        if not beside:
            contexts.append(
                browser.new_context(**{"viewport": {"width": 1360, "height": 860}} | options)
            )
            contexts[-1].set_default_timeout(45_000)
        page = (beside.page.context if beside else contexts[-1]).new_page()
        page.add_init_script(script)
        page.on("pageerror", lambda error: faults.append(error.stack))
        ours = ("http://127.0.0.1:", "blob:", "data:")
        page.on(
            "request", lambda request: request.url.startswith(ours) or faults.append(request.url)
        )
        return Visitor(page, url)

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def visitor(visit):
    return visit()


@pytest.fixture
def with_trays(visitor, tmp_path):
    """A counted job of three photos, with a box on the first. `scenes` are their pictures."""
    paths, visitor.scenes = trays(tmp_path / "trays")
    visitor.upload(paths)
    visitor.drag(*visitor.scenes[0].examples()[0])
    expect(visitor.page.locator("#cards b")).to_have_text(["9", "12", "15"])
    return visitor


@pytest.fixture
def with_coins(visitor):
    assert visitor.example("Coins") == 24
    return visitor
