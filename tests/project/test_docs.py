"""The docs' links lead somewhere, and the manual names only what the sidebar has."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
MANUAL = (ROOT / "docs" / "manual.md").read_text("utf-8")
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"


def test_every_page_is_listed_in_the_readme_and_every_picture_is_shown():
    readme, everything = PAGES[0].read_text("utf-8"), "".join(page.read_text("utf-8") for page in PAGES)
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
    assert [each.name for each in (ROOT / "docs" / "images").iterdir() if f"images/{each.name}" not in everything] == []


def test_the_manual_is_short_and_what_it_prints_in_bold_is_a_label():
    assert len(MANUAL.split()) <= 6000
    sources = "".join(path.read_text("utf-8") for path in (ROOT / "addon").rglob("*.py"))
    labels = {" ".join(each.split()) for each in re.findall(r"\*\*(\w[^*]*)\*\*", MANUAL)}
    assert len(labels) > 50
    assert sorted(label for label in labels if not re.search(f"[\"']{re.escape(label)}[\"' .]", sources)) == []
