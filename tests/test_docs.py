"""The examples of the README and the manual run as they are printed."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from fewterms.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(?:<!-- needs: ([^\n]+) -->\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def blocks(page, *languages):
    """What each block needs, and its text, on the lines where the page has it."""
    text = page.read_text(encoding="utf-8")
    found = (block for block in BLOCK.finditer(text) if block[2] in languages)
    return [(block[1], "\n" * text.count("\n", 0, block.start(3)) + block[3]) for block in found]


def commands(page):
    lines = "".join(text for _, text in blocks(page, "", "sh", "bash", "console")).replace("\\\n", "")
    return [shlex.split(line, comments=True) for line in re.findall(r"(?:^|\$ |&& )fewterms (.+)", lines, re.MULTILINE)]


def each(pages):
    return pytest.mark.parametrize("page", list(pages), ids=lambda page: page.name)


@pytest.fixture(autouse=True)
def checkout(tmp_path, monkeypatch):
    """A folder with the examples, in which a page may write what it likes."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@each(page for page in PAGES if blocks(page, "python"))
def test_python_examples_run(page, request):
    names = {"__name__": "__main__"}
    for needs, text in blocks(page, "python"):
        code = compile(text, page, "exec")
        if needs == "data" and not Path("data").exists():
            Path("data").symlink_to(request.getfixturevalue("shared_data"))
        if needs in (None, "data"):
            exec(code, names)


@each(page for page in PAGES if commands(page))
def test_commands_run_or_at_least_have_real_options(page):
    for words in commands(page):
        at_hand = words[1:] and (words[1].startswith("examples/") or Path(words[1]).exists())
        only_parse = ["--help"] * (not at_hand or "--scheduler" in words)
        result = CliRunner().invoke(app, words + only_parse, catch_exceptions=False)
        assert result.exit_code == 0, result.output
