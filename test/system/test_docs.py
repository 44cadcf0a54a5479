"""The docs' examples print what the docs say. UPDATE_DOCS=1 writes the real output into a page."""

import difflib
import os

import pytest

from doc_examples import Player
from stack.build import ROOT

PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]


def pages_with_examples():
    for page in PAGES:
        text = page.read_text()
        if "```psql" in text:
            marks = [pytest.mark.needs("pg_cron")] if "EXTENSION pg_cron;" in text else []
            yield pytest.param(page, id=page.stem, marks=marks)


@pytest.mark.parametrize("page", pages_with_examples())
def test_examples_print_what_the_page_shows(stack, page):
    shown = page.read_text()
    real = Player(stack, shown).play()
    if os.environ.get("UPDATE_DOCS") == "1":
        page.write_text(real)
    elif real != shown:
        lines = difflib.unified_diff(
            shown.splitlines(), real.splitlines(), "shown", "real", lineterm=""
        )
        pytest.fail("\n".join(lines), pytrace=False)
