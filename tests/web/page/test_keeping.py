"""Ways in which work could be lost."""

import base64
import json
import zipfile

import pytest
from playwright.sync_api import expect

from tests.support import VERSION_1, trays


def add_dots(visitor, *places):
    visitor.await_photo()
    visitor.press("Fix dots")
    visitor.page.uncheck("#learning")
    for place in places:
        visitor.click(*place)
    visitor.settle()


def recent(visitor):
    visitor.press("Recent work")
    return visitor.page.locator("#recent output")


def second_tab_on_the_same_job(visit, visitor, **options):
    visitor.settle()
    other = visit(beside=visitor, **options)
    other.page.locator("#welcome-recent .job button").first.click()
    other.await_photo()
    return other


def test_reloading_another_tab_undoes_no_correction(with_trays, visit):
    other = second_tab_on_the_same_job(visit, with_trays)
    with_trays.page.keyboard.press("ArrowRight")
    add_dots(with_trays, (8, 8), (350, 8), (8, 292))
    for visitor in (other, with_trays):
        visitor.reload()
        expect(visitor.page.locator("#cards b")).to_have_text(["9", "15", "15"])
    assert with_trays.count() == 15
    with_trays.page.keyboard.press("ArrowLeft")  # the example photo is still there
    assert (with_trays.count(), len(with_trays.boxes())) == (9, 1)


def test_two_tabs_that_edit_one_job_at_once_both_keep_theirs(with_coins, visit):
    deaf = "BroadcastChannel = class { postMessage() {} }"
    other = second_tab_on_the_same_job(visit, with_coins, script=deaf)
    add_dots(with_coins, (20, 20))
    add_dots(other, (20, 20), (130, 90))
    expect(other.page.locator("#alert")).to_contain_text("its own copy")
    for visitor, count in ((with_coins, 25), (other, 26)):
        visitor.reload()
        assert visitor.count() == count


def test_batches_of_two_tabs_stay_apart_and_deleting_one_asks(with_trays, visit, tmp_path):
    other, (paths, scenes) = visit(beside=with_trays), trays(tmp_path / "more", (7, 8))
    other.upload(paths)
    other.drag(*scenes[0].examples()[0])
    expect(recent(other)).to_have_text(["15", "36"])
    delete = other.page.locator("#recent .job > button:last-child").first
    delete.click()  # the question is dismissed
    expect(other.page.locator("#recent output")).to_have_count(2)
    other.page.once("dialog", lambda question: question.accept())
    delete.click()
    expect(other.page.locator("#recent output")).to_have_text(["36"])
    with_trays.reload()
    expect(with_trays.page.locator("#cards b")).to_have_text(["9", "12", "15"])


def test_a_duplicated_tab_and_nine_others_leave_the_work_alone(with_coins, visit, tmp_path):
    add_dots(with_coins, (20, 20))
    copied = with_coins.page.evaluate("JSON.stringify({ ...sessionStorage })")
    path = trays(tmp_path)[0][0]
    for number in range(10):
        other = visit(
            beside=with_coins, script="" if number else f"Object.assign(sessionStorage, {copied})"
        )
        assert number or other.count() == 25
        other.upload(path)
        expect(other.page.locator("#summary")).to_contain_text("Draw a box")
        other.settle()
        other.page.close()
    with_coins.reload()
    assert with_coins.count() == 25


def test_a_link_or_an_example_replaces_nothing(with_coins, server):
    visitor, page = with_coins, with_coins.page
    add_dots(visitor, (20, 20))
    page.goto(f"{server.url}/?example=pills")
    assert visitor.count() == 96
    page.go_back()
    expect(page.locator("#count")).to_have_text("25")
    visitor.press("Examples")
    visitor.example("Pills")
    visitor.reload()
    assert visitor.count() == 96
    expect(recent(visitor)).to_contain_text(["25"])
    expect(page.locator("#recent img:visible")).not_to_have_count(0)
    page.keyboard.press("Escape")
    page.go_back()
    expect(page.locator("#count")).to_have_text("25")


@pytest.mark.parametrize(
    ("script", "warning"),
    [
        (
            "IDBObjectStore.prototype.put = () => { throw new DOMException('', 'QuotaExceededError'); }",
            "storage is full",
        ),
        (
            "IDBFactory.prototype.open = () => { throw new DOMException('', 'SecurityError'); }",
            "not keeping",
        ),
    ],
    ids=["full", "refused"],
)
def test_storage_that_fails_says_so_before_anything_is_lost(
    visit, coins, tmp_path, script, warning
):
    visitor, questions = visit(script=script), []
    assert visitor.example("Coins") == 24
    expect(visitor.page.locator("#banner")).to_contain_text(warning)
    visitor.page.on(
        "dialog", lambda question: [questions.append(question.message), question.dismiss()]
    )
    visitor.upload(coins)
    assert (visitor.count(), len(questions)) == (24, 1)
    assert zipfile.is_zipfile(visitor.download("#banner button", tmp_path))


SEED_VERSION_1 = """async (projects) => {
  const { openDB } = await import("/counting/static/vendor/idb.js");
  const put = async (name, key, value) => {
    const old = await openDB(`counting-${name}-1`, 1, { upgrade: (fresh) => fresh.createObjectStore(name) });
    await old.put(name, value, key);
    old.close();
  };
  const [corrected, examples, row] = projects.map(([doc, photo]) => (
    { doc, blob: new File([Uint8Array.from(atob(photo), (letter) => letter.charCodeAt(0))], doc.name) }));
  sessionStorage.countingTab = "1-2-3";
  await put("photos", "p", { id: "p", blob: corrected.blob, examples: null });
  for (const tab of ["1-2-3", "0-0-0"]) await put("work", tab, { time: 1, photo: "p", doc: corrected.doc });
  await put("batch-files", "e", { id: "e", photo: { id: "x", blob: examples.blob }, doc: examples.doc });
  const added = [{ x: 5, y: 5, reach: 4, label: 0 }];
  for (const [order, doc] of [{ ...row.doc, added }, null].entries()) {
    await put("batch-files", `r${order}`, row.blob);
    await put("batch", `r${order}`, { id: `r${order}`, examplesId: "e", name: `${order}.jpg`, order, doc, error: null });
  }
  await put("links", "l", { id: "l", secret: "s", name: "old.jpg", expires: Date.now() / 1000 + 999 });
}"""


def test_what_version_1_kept_in_the_browser_is_carried_over_once(visitor):
    archives = [
        zipfile.ZipFile(VERSION_1 / f"{name}.counting")
        for name in ("corrected", "examples", "batch-row")
    ]
    projects = [
        (json.loads(one.read("project.json")), base64.b64encode(one.read("photo")).decode())
        for one in archives
    ]
    visitor.page.evaluate(SEED_VERSION_1, projects)
    for _ in range(2):
        visitor.reload()
        assert visitor.count() == 5
    expect(recent(visitor)).to_have_text(["10", "5"])
    visitor.page.locator("#recent .job button").first.click()
    expect(visitor.page.locator("#job-total")).to_have_text(
        "19"
    )  # the row that was waiting is counted
    visitor.press("Share")
    expect(visitor.page.locator("#links")).to_contain_text("old.jpg")
