"""The documentation's links, commands, example and API reference."""

import re
import runpy
import shlex
from pathlib import Path

import pytest
import typer
from samples import ROOT

from benchmark.cli.app import app

README = ROOT / "README.md"
API_PAGE = ROOT / "docs" / "api.md"
MANUAL_PAGES = sorted((ROOT / "docs").glob("*.md"))
PAGES = [README, *MANUAL_PAGES]


def extract_links(page):
    """Return the target of each Markdown link in `page`."""
    return re.findall(r"\]\(([^)]+)\)", page.read_text("utf-8"))


def is_valid_link(page, link):
    """Return whether the file and the heading that `link` refers to exist. External URLs are not requested."""
    if link.startswith("https://"):
        return True
    relative_path, _, anchor = link.partition("#")
    target = page.parent / relative_path if relative_path else page
    if not target.exists():
        return False
    if not anchor:
        return True
    headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
    return anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def extract_commands(page):
    """Return the arguments of each `bench` command in `page`, in an indented block or in inline code."""
    text = page.read_text("utf-8")
    return re.findall(r"^    bench (.*)", text, re.MULTILINE) + re.findall(r"`bench ([^`]+)`", text)


def is_valid_command(command_line):
    """Return whether the subcommand and the long options in `command_line` exist."""
    command = typer.main.get_command(app)
    arguments = shlex.split(command_line)
    while hasattr(command, "commands") and arguments and not arguments[0].startswith("-"):
        command = command.commands.get(arguments.pop(0))
        if command is None:
            return False
    valid_options = {"--help"} | {option for parameter in command.params for option in parameter.opts}
    return {argument.partition("=")[0] for argument in arguments if argument.startswith("--")} <= valid_options


def test_every_link_resolves():
    links = [(page, link) for page in PAGES for link in extract_links(page)]
    assert links
    assert [(page.name, link) for page, link in links if not is_valid_link(page, link)] == []


def test_link_check_detects_missing_files_and_headings(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A title, here\n[a](#a-title-here) [b](#absent) [c](absent.md) [d](page.md)")
    assert [link for link in extract_links(page) if not is_valid_link(page, link)] == ["#absent", "absent.md"]


@pytest.mark.parametrize("page", MANUAL_PAGES, ids=lambda page: page.name)
def test_readme_links_to_every_page(page):
    assert f"docs/{page.name}" in [link.partition("#")[0] for link in extract_links(README)]


def test_every_documented_command_exists():
    commands = [(page.name, command) for page in PAGES for command in extract_commands(page)]
    assert commands
    assert [(page_name, command) for page_name, command in commands if not is_valid_command(command)] == []


def test_command_check_detects_unknown_subcommands_and_options(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("    bench run --all\n    bench run --absent\n\n`bench data list` and `bench data absent`")
    invalid_commands = [command for command in extract_commands(page) if not is_valid_command(command)]
    assert invalid_commands == ["run --absent", "data absent"]


def test_api_reference_is_up_to_date():
    render_api_page = runpy.run_path(ROOT / "docs/write_api.py")["render_api_page"]
    assert render_api_page() == API_PAGE.read_text("utf-8")


def test_methods_page_is_up_to_date():
    render_methods_page = runpy.run_path(ROOT / "docs/write_methods.py")["render_methods_page"]
    assert render_methods_page() == (ROOT / "docs/methods.md").read_text("utf-8")


@pytest.mark.slow
def test_api_example_runs(capsys):
    exec(re.search(r"```python\n(.*?)```", API_PAGE.read_text("utf-8"), re.DOTALL)[1])
    assert "memoriser" in capsys.readouterr().out
    assert Path("reports/index.html").exists()
