"""Write the reference in docs/api.md from the signatures and docstrings of `benchmark.api`: python docs/write_api.py"""

import inspect
from annotationlib import Format
from pathlib import Path

import docstring_parser

from benchmark import api

PAGE_PATH = Path(__file__).with_name("api.md")
MARKER = "<!-- The rest is written by docs/write_api.py, from the docstrings. -->\n"


def format_cell(text):
    """Put `text` on one line, and escape the characters that would end a table cell."""
    return " ".join(text.split()).replace("|", r"\|")


def render_parameter_table(function, docstring):
    """Render one row per parameter of `function`. A parameter that `docstring` lacks raises `KeyError`."""
    descriptions = {parameter.arg_name: parameter.description for parameter in docstring.params}
    lines = ["| Parameter | Type | Default | Meaning |", "|---|---|---|---|"]
    keyword_separator = "| `*` | | | |"
    for parameter in inspect.signature(function, annotation_format=Format.STRING).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and keyword_separator not in lines:
            lines.append(keyword_separator)
        default = "required" if parameter.default is parameter.empty else f"`{parameter.default!r}`".replace("'", '"')
        cells = [f"`{parameter.name}`", f"`{parameter.annotation}`", default, descriptions[parameter.name]]
        lines.append(f"| {' | '.join(map(format_cell, cells))} |")
    return "\n".join(lines)


def render_function(name, function):
    docstring = docstring_parser.parse(inspect.getdoc(function), docstring_parser.DocstringStyle.GOOGLE)
    paragraphs = [f"### {name}", docstring.short_description, docstring.long_description]
    if function.__code__.co_argcount or function.__code__.co_kwonlyargcount:
        paragraphs.append(render_parameter_table(function, docstring))
    if returns := docstring.returns:
        # The parser takes the text before a colon for a type.
        text = ": ".join(filter(None, [returns.type_name, returns.description]))
        paragraphs.append(f"Returns {text[0].lower()}{text[1:]}")
    return "\n\n".join(filter(None, paragraphs))


def render_api_page():
    """Return the page's introduction, followed by a section for each function."""
    introduction = PAGE_PATH.read_text("utf-8").partition(MARKER)[0]
    members = {name: getattr(api, name) for name in api.__all__}
    sections = [render_function(name, member) for name, member in members.items() if inspect.isfunction(member)]
    return "\n".join([introduction + MARKER, "\n\n".join(sections), ""])


if __name__ == "__main__":
    PAGE_PATH.write_text(render_api_page(), "utf-8")
