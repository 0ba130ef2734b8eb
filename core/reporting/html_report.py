"""The report as HTML: the same body for the /report page and for the file that plays offline."""

import base64
import hashlib
import json
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..utils.time_format import format_time
from .charts.client_serialization import load_script, load_stylesheet
from .report import Report

_WEB_DIRECTORY = Path(__file__).with_name("web")
_TEMPLATES = Environment(
    loader=FileSystemLoader(_WEB_DIRECTORY), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)
_TEMPLATES.filters["json"] = lambda data: json.dumps(data, separators=(",", ":"))
_TEMPLATES.filters["date"] = format_time


@cache
def load_report_script() -> str:
    return load_script("replay.js", "player.js", "outlook.js", _WEB_DIRECTORY / "report.js")


@cache
def load_report_stylesheet() -> str:
    return load_stylesheet("player.css", _WEB_DIRECTORY / "report.css")


def render_report_body(report: Report) -> str:
    return _TEMPLATES.get_template("report.html").render(report=report.text, charts=report.charts)


def render_report_file(report: Report) -> str:
    """Return a standalone page, whose content security policy allows only its own script and no requests."""
    code = f"{load_report_script()}\nanimateReport(document);"
    digest = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
    return _TEMPLATES.get_template("file.html").render(
        report=report.text, charts=report.charts, css=load_report_stylesheet(), js=code, digest=digest
    )
