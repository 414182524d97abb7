"""Filling the HTML templates. Everything is escaped unless a template says otherwise."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from markersift.report import wording
from markersift.report.inputs import inputs_of
from markersift.workflow.run import Run


def with_code(message: str) -> Markup:
    """A message for the terminal, with its `commands` and --options set as code."""
    pattern = r"`([\w -]+)`|(?<![\w-])(--[a-z][a-z-]*)"
    return Markup(re.sub(pattern, r"<code>\1\2</code>", str(escape(message))))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters = (
        wording.number,
        wording.percent,
        wording.p_value,
        wording.bounds,
        wording.interval,
        wording.counted,
    )
    environment.filters |= {each.__name__: each for each in (*filters, with_code)}
    environment.globals["METRICS"] = wording.METRICS
    return environment


def render(template: str, run: Run, **more: Any) -> str:
    return _environment().get_template(template).render(s=run.summary, inputs=inputs_of(run), **more)
