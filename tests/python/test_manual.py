"""A page's Python blocks are one program, whose output is the text blocks that follow them."""

import re
import subprocess
import sys

import pytest

from conftest import ROOT

PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    if "\nimport accelsched" in page.read_text()
]


def blocks_of(page):
    return re.findall(r"```python\n(.*?)```\n(?:```text\n(.*?)```)?", page.read_text(), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_program_prints_what_the_page_says(page, tmp_path):
    code, printed = ("".join(parts) for parts in zip(*blocks_of(page)))
    (tmp_path / "page.py").write_text(code)
    assert subprocess.check_output([sys.executable, "page.py"], cwd=tmp_path, text=True) == printed
    for picture in re.findall(r'savefig\("(.*?)"', code):
        assert (tmp_path / picture).stat().st_size > 1000


def test_the_stubs_accept_the_manual_and_catch_mistakes(tmp_path):
    pytest.importorskip("mypy")
    files = {
        f"page{number}.py": "".join(code for code, _ in blocks_of(page))
        for number, page in enumerate(PAGES)
    }
    files["wrong.py"] = """import datetime, accelsched
scheduler = accelsched.Scheduler(); accelsched.Scheduler(grace=30)
scheduler.submit(datetime.timedelta(), accelsched.Request(), on_failure="retry")
accelsched.Placer(scheduler.cluster).place(accelsched.Request()).node
"""
    for name, code in files.items():
        (tmp_path / name).write_text(code)
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", "--check-untyped-defs", *files],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert re.findall(r"^(\S+:\d+): error", checked.stdout, re.MULTILINE) == [
        "wrong.py:2",
        "wrong.py:3",
        "wrong.py:4",
    ], checked.stdout
