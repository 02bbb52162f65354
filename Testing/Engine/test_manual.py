"""A program that follows the user docs keeps working."""

import re
import shlex
import shutil
from pkgutil import resolve_name

import pytest
import typer

from support.command import ROOT
from support.manual import PAGES, snippets
from temporalbone.cli import app

COMMANDS = [
    line
    for page in PAGES
    for text in snippets(page, "")
    for line in text.splitlines()
    if line.startswith("temporalbone ")
]


@pytest.mark.slow
def test_the_python_example_runs(sample_file, tmp_path, monkeypatch, capsys):
    shutil.copy(sample_file, tmp_path / "head.nrrd")
    monkeypatch.chdir(tmp_path)
    (example,) = snippets(ROOT / "docs" / "command-line.md", "python")
    exec(example, {})
    assert capsys.readouterr().out.splitlines()[-1] == "good"
    assert (tmp_path / "out" / "left.seg.nrrd").is_file()


def test_every_dotted_name_exists():
    names = {name for page in PAGES for name in re.findall(r"\btemporalbone(?:\.\w+)+", page.read_text("utf-8"))}
    assert {"temporalbone.errors.UserError", "temporalbone.network.pwd3dnet.PWD3DNet"} <= names
    assert all(map(resolve_name, names))


@pytest.mark.parametrize("line", COMMANDS)
def test_every_command_line_is_understood(line):
    command, words = typer.main.get_command(app), shlex.split(re.sub(r"[\[\]]", "", line), comments=True)[1:]
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    assert command.make_context("temporalbone", words).args == []


def test_no_page_writes_a_bare_canal():
    named = "ear|auditory|semicircular|superior|lateral|posterior|facial|carotid"
    texts = [re.sub(r"\s+", " ", page.read_text("utf-8")) for page in PAGES]
    before = {word.lower() for text in texts for word in re.findall(r"(\S+) canals?\b", text, re.IGNORECASE)}
    assert [word for word in before if not re.search(f"({named})$", word)] == []
