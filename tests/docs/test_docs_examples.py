"""The manual's commands on local tables work as written, each page's in order."""

import re
import shlex
from pathlib import Path

import pytest

from support.command import ROOT, silt

PAGES = ["reading", "writing", "sync", "predicates", "maintenance"]


def commands(page):
    text = (ROOT / page).read_text().replace("\\\n", "")
    lines = re.findall(r"^(?:    |build/)?silt (\w+ .*)", "".join(code(text)), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines if "://" not in line]


def code(text):
    """The blocks for a shell, fenced or indented."""
    for fenced, indented in re.findall(r"(?s:```sh\n(.*?)```)|^(    .*\n)", text, re.MULTILINE):
        yield fenced or indented


@pytest.mark.parametrize("page", PAGES)
def test_commands_work_after_those_of_the_readme(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("examples").symlink_to(ROOT / "examples")
    Path("monday.csv").write_text("id,day\n7,2025-03-03\n")
    Path("more.jsonl").write_text('{"id": 9, "note": "late"}\n')
    Path("events.jsonl").write_text('{"op": "d", "before": {"id": 3}}\n')
    silt("convert", "-", "--output", "tuesday.parquet", stdin=b"id,day\n8,2025-03-04\n")

    own = commands(f"docs/{page}.md")
    assert len(own) >= 2
    for words in commands("README.md") + own:
        done = silt(*words)
        assert done.stderr == b""
        if words[0] in ("scan", "changes") and "--output" not in words:
            assert len(done.stdout.splitlines()) >= 1 + ("jsonl" not in words)
