"""Runs the code of the pages that teach, as a reader would, and follows the manual's links."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import processes
from cache_site import find_command

ROOT = Path(__file__).parents[2]


def find_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page, re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("name", ["tutorial", "from-cutile", "triton", "library", "debugging"])
def test_page_runs_and_prints_what_it_shows(name, tmp_path):
    """Its Python is one file, with the page's name. Its commands then run beside that file."""
    page = (ROOT / "docs" / f"{name}.md").read_text()
    script = processes.write(tmp_path / f"{name}.py", "\n\n".join(find_blocks(page, "python")))
    assert "ct.launch" in script.read_text()
    commands = [["sh", "-ec", block] for block in find_blocks(page, "sh")]
    (tmp_path / ".venv").mkdir()
    (tmp_path / ".venv" / "bin").symlink_to(Path(find_command("tile-compile")).parent)

    output = ""
    for command in [[sys.executable, script], *commands]:
        result = subprocess.run(
            command,
            cwd=tmp_path,
            env=processes.environment(),
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert result.returncode == 0, result.stderr
        output += result.stdout
    for block in find_blocks(page, "text"):
        assert block.strip() in output


PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def find_anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in find_anchors(target)), (path, anchor)


def test_the_table_has_every_setting():
    sources = [*ROOT.glob("lib/**/*.cpp"), *ROOT.glob("python/bindings/*.cpp")]
    sources += ROOT.glob("python/tilec/**/*.py")
    # This one writes the names of the C interface.
    sources.remove(ROOT / "lib/Artifact/CSource.cpp")
    read = {x for path in sources for x in re.findall(r'"(TILEC_[A-Z_]*[A-Z])"', path.read_text())}
    assert len(read) > 20
    assert read <= set(re.findall(r"`(TILEC_\w+)`", (ROOT / "docs/settings.md").read_text()))
