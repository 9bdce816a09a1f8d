"""Every example in the manual runs. Those that need a server, a cluster or an install run with those."""

import re
import shlex
import shutil

import pytest

from benchmarks.harness import ROOT
from tests.support import blocks, trays, write_fsc147

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("counting/methods/*/README.md")]
ELSEWHERE = "http.md", "install.md", "README.md"  # in test_api and test_install
# What makes a command of hours take seconds, by a word in it.
SHORTCUTS = {
    "train": ["--scenes=16", "--steps=1"],
    "paper": ["--backbone=dinov2-small-reg"],
    "evaluate": ["--backbone=dinov2-small-reg", "-k0"],
    "deploy": ["--dry-run=staged"],
}


def with_examples(language):
    pages = [page for page in PAGES if page.name not in ELSEWHERE and blocks(page, language)]
    return pytest.mark.parametrize("page", sorted(pages), ids=lambda page: page.name)


@with_examples("python")
def test_the_python_examples_run(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "assets/examples", tmp_path / "assets/examples")
    monkeypatch.chdir(tmp_path)
    exec("".join(blocks(page, "python")), {})
    assert 5 < int(capsys.readouterr().out.split()[0]) <= 24


@with_examples("sh")
def test_the_commands_run(page, command, cache, tmp_path, tmp_path_factory, monkeypatch):
    script = "".join(blocks(page, "sh")).replace("\\\n", "")
    for picture in (ROOT / "assets/examples").iterdir():
        if picture.name in script:
            shutil.copy(picture, tmp_path)
    if "train" in script:
        shutil.copytree(cache / "artwork", tmp_path / "runs/cache/artwork")
    labelled = tmp_path_factory.mktemp("labelled")
    write_fsc147(labelled, trays(labelled, (9, 12))[1])
    monkeypatch.chdir(tmp_path)
    for program, *words in map(shlex.split, script.splitlines()):
        if program == "hf" or "--ray" in words:  # test_crews has the cluster
            continue
        more = [option for word in words for option in SHORTCUTS.get(word, [])]
        status, _, errors = command(*(labelled if "FOLDER" in one else one for one in words), *more)
        assert (program, status) == ("counting", 0), (words, errors)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [one.replace(" ", "-") for one in headings]
