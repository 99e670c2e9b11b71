"""Every relative link of the manual leads to a file, and to a heading of it if it names one."""

import re
from collections import Counter

import pytest

from support.command import ROOT

PAGES = [ROOT / "README.md", ROOT / "bench/README.md", *sorted(ROOT.glob("docs/*.md"))]


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """As GitHub makes them: a heading that comes again gets a number."""
    seen = Counter()
    for heading in re.findall(r"^#+ (.+)", prose(page), re.MULTILINE):
        name = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        yield f"{name}-{seen[name]}" if seen[name] else name
        seen[name] += 1


def links(page):
    for link in re.findall(r"\]\(([^)\s]+)\)", prose(page)):
        if "://" not in link:
            path, _, anchor = link.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve(page):
    found = set(links(page))
    assert [path for path, _ in found if not path.exists()] == []
    headings = {path: set(anchors(path)) for path in {path for path, anchor in found if anchor}}
    assert [
        (path, anchor) for path, anchor in found if anchor and anchor not in headings[path]
    ] == []


def test_the_readme_lists_every_page():
    assert set(PAGES[2:]) <= {path for path, _ in links(PAGES[0])}


def test_the_files_that_the_architecture_names_exist():
    names = re.findall(r"`([\w/]+\.(?:c|h|py))`", (ROOT / "docs/architecture.md").read_text())
    places = [ROOT, ROOT / "src", ROOT / "src/sync", ROOT / "include", ROOT / "include/silt"]
    assert len(names) > 20
    assert [name for name in names if not any((place / name).exists() for place in places)] == []
