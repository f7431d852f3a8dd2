"""The manual's links lead somewhere, and so do the code's references to it."""

import re
from pathlib import Path

import pytest

from eyehand.runtime.graph import NODE_PACKAGES

CHECKOUT = Path(__file__).parents[1]
INDEX = CHECKOUT / "docs/README.md"
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/**/*.md"))]
SOURCE_FOLDERS = [*NODE_PACKAGES, "eyehand_sim", "benchmarks", "config", "examples", "launch"]
CODE_BLOCK = re.compile(r"^ *```.*?^ *```", re.MULTILINE | re.DOTALL)


def prose(page):
    return CODE_BLOCK.sub("", page.read_text())


def links(page):
    """Yield the file and the anchor of each link that stays in the checkout."""
    for target in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page.resolve(), anchor


def anchors(page):
    """Return the anchors that GitHub gives a page's headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(CHECKOUT)))
def test_every_link_leads_to_a_file_and_a_heading(page):
    broken = [
        f"{path}#{anchor}"
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert not broken


def test_the_index_lists_every_page():
    listed = {path for path, _ in links(INDEX)} | {INDEX.resolve()}
    assert {page.resolve() for page in CHECKOUT.glob("docs/**/*.md")} <= listed


def test_every_image_is_shown():
    shown = {path for page in PAGES for path, _ in links(page)}
    assert {image.resolve() for image in CHECKOUT.glob("docs/images/*")} <= shown


def test_the_loops_weigh_5_mb_at_most():
    assert 0 < sum(loop.stat().st_size for loop in CHECKOUT.glob("docs/images/*.gif")) <= 5e6


def test_the_pages_that_the_code_names_exist():
    sources = [
        path
        for folder in SOURCE_FOLDERS
        for pattern in ("*.py", "*.yaml")
        for path in (CHECKOUT / folder).rglob(pattern)
    ]
    named = {name for path in sources for name in re.findall(r"docs/[\w/]+\.md", path.read_text())}
    assert "docs/install.md" in named
    assert not [name for name in named if not (CHECKOUT / name).is_file()]
