import re
import shlex
import shutil

import pytest

from benchmarks.harness import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("counting/methods/*/README.md")]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


@pytest.fixture
def among_the_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "assets/examples", tmp_path / "assets/examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", ["python.md", "measuring.md"])
def test_the_python_examples_run(page, among_the_examples, capsys):
    exec("".join(blocks(page, "python")), {})
    assert 5 < int(capsys.readouterr().out.split()[0]) <= 24


def test_the_commands_for_one_photo_run(command, among_the_examples, monkeypatch):
    folder, *lines = blocks("command.md", "sh")[0].splitlines()
    monkeypatch.chdir(folder.removeprefix("cd "))
    assert [command(*shlex.split(line)[1:])[0] for line in lines] == [0] * len(lines)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [one.replace(" ", "-") for one in headings]
