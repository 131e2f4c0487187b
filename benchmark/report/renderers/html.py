"""Rendering HTML pages from templates/, with autoescaping."""

from jinja2 import Environment, PackageLoader, StrictUndefined

_ENVIRONMENT = Environment(
    loader=PackageLoader("benchmark.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render_template(template_name: str, **context: object) -> str:
    """Render the file `template_name` of templates/ with the variables in `context`."""
    return _ENVIRONMENT.get_template(template_name).render(context)
