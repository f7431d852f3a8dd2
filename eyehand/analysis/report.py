"""The report: one HTML file that holds all that it needs, and may load nothing else."""

import base64
import hashlib
import html
import re
from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files
from itertools import chain, starmap
from typing import Any, NamedTuple

from eyehand.analysis.analysis import Analysis
from eyehand.analysis.export import as_csv, table_prefixes
from eyehand.analysis.findings import Chart, Findings, Picture, Table
from eyehand.analysis.plotly_json import plotly_json
from eyehand.analysis.text import flat_figures, printable, shown

TABLE_BYTES = 1 << 20
"""What a table may add to the page, and as much again for its CSV file."""
LONGEST_SENTENCE = 1000
"""Characters of a note or a caption."""
LONGEST_UNWRAPPED = 24
"""A cell or a figure of more characters is prose, and may take several lines."""
JUDGES = {
    "referee": "The results are those of the simulation's referee.",
    "robot": "The bag holds no referee's figures: the results are estimated from its topics.",
}


class _Part(NamedTuple):
    """One bag's findings in a section of the page."""

    findings: Findings
    prefix: str = ""
    """What the names of its tables start with."""
    label: str = ""
    """Which of two bags it is; empty if there is one."""


def render(analyses: Sequence[Analysis], comparison: Findings | None = None) -> str:
    """Return the page. Two bags' charts stand side by side, under their comparison."""
    title = " and ".join(analysis.path.absolute().name for analysis in analyses)
    return page(title, _body(analyses, comparison), _chart_scripts())


def render_findings(title: str, findings: Findings) -> str:
    """Return a page of findings that come from no bag."""
    return page(
        title, [_tile_group("", findings.figures), _section([_Part(findings)])], _chart_scripts()
    )


def page(title: str, body: Iterable[str], scripts: Sequence[str]) -> str:
    """Return a page in the report's style. The title is text, and the body is markup."""
    style = (files(__package__) / "report.css").read_text("utf-8")
    return "\n".join(
        [
            '<!doctype html><html lang="en"><head><meta charset="utf-8">',
            f'<meta http-equiv="Content-Security-Policy" content="{_security_policy(scripts)}">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f'<title>{_text(title)}: eyehand report</title><link rel="icon" href="data:,">',
            f"<style>{style}</style></head>",
            f"<body><h1>{_text(title)}</h1>",
            *body,
            *(f"<script>{script}</script>" for script in scripts),
            "</body></html>",
        ]
    )


def _chart_scripts() -> list[str]:
    return [
        (files("plotly") / "package_data/plotly.min.js").read_text("utf-8"),
        (files(__package__) / "report.js").read_text("utf-8"),
    ]


def _security_policy(scripts: Iterable[str]) -> str:
    """Allow only these scripts to run, and nothing to be fetched."""
    digests = (_base64(hashlib.sha256(script.encode()).digest()) for script in scripts)
    allowed = " ".join(f"'sha256-{digest}'" for digest in digests)
    return (
        f"default-src 'none'; script-src {allowed}; style-src 'unsafe-inline'; img-src data: blob:"
    )


def _body(analyses: Sequence[Analysis], comparison: Findings | None) -> list[str]:
    body = []
    parts_by_title: dict[str, list[_Part]] = {}
    for prefix, analysis in zip(table_prefixes(analyses), analyses, strict=True):
        label = f"{prefix.removesuffix('_')}: {analysis.path.absolute().name}" if prefix else ""
        body.append(_header(analysis, label))
        for findings in analysis.sections:
            parts_by_title.setdefault(findings.title, []).append(_Part(findings, prefix, label))
    if comparison:
        body.append(_section([_Part(comparison)]))
    else:
        body += map(_tiles, analyses)
    overview, *of_tasks = parts_by_title.values()
    return body + [_section(parts) for parts in (*of_tasks, overview)]


def _header(analysis: Analysis, label: str) -> str:
    facts = analysis.facts
    words = [f"{facts['messages']:,} messages in {shown(facts['recorded_s'])} s"]
    words += [shown(facts[name]) for name in ("task", "robot") if facts[name]]
    if facts["simulated"]:
        words.append("simulated")
    name = f"<strong>{_text(label)}</strong> · " if label else ""
    description = f"{name}{_text(' · '.join(words))}. {JUDGES.get(facts['judged_by'], '')}"
    losses = "".join(f'<p class="loss">Lost: {_prose(loss)}</p>' for loss in analysis.losses)
    return f"<header><p>{description}</p>{losses}</header>"


def _tiles(analysis: Analysis) -> str:
    return "".join(starmap(_tile_group, analysis.figures_by_source().items()))


def _tile_group(heading: str, figures: Mapping[str, Any]) -> str:
    tiles = "".join(
        f"<div><dt>{_text(name)}</dt>{_cell('dd', value)}</div>"
        for name, value in flat_figures(figures).items()
    )
    return f'<section class="figures"><h3>{_text(heading)}</h3><dl>{tiles}</dl></section>'


def _section(parts: Sequence[_Part]) -> str:
    """Return the notes, the charts and the tables. Those of one name follow each other."""
    notes = []
    charts_by_title: dict[str, list[str]] = {}
    tables_by_name: dict[str, list[str]] = {}
    for part in parts:
        source = f"{_text(part.label)}: " if part.label else ""
        notes += [f'<p class="note">{source}{_prose(note)}</p>' for note in part.findings.notes]
        for chart in part.findings.charts:
            charts_by_title.setdefault(chart.title, []).append(_figure(chart, part.label))
        for table in part.findings.tables:
            if table.rows:
                tables_by_name.setdefault(table.name, []).append(_table(table, part))
    if len(parts) > 1:
        charts = [
            f'<div class="grid pair">{"".join(pair)}</div>' for pair in charts_by_title.values()
        ]
    else:
        charts = ['<div class="grid">', *chain(*charts_by_title.values()), "</div>"]
    heading = f"<h2>{_text(parts[0].findings.title)}</h2>"
    return "".join([heading, *notes, *charts, *chain(*tables_by_name.values())])


def _figure(chart: Chart | Picture, label: str) -> str:
    heading = f"<h3>{_text(chart.title)} <small>{_text(label)}</small></h3>"
    if isinstance(chart, Picture):
        source = f"data:image/png;base64,{_base64(chart.png)}"
        return f'<figure>{heading}<img alt="{_text(chart.title)}" src="{source}"></figure>'
    return (
        f'<figure class="{"wide" if chart.wide else ""}">{heading}'
        f'<div class="chart"><script type="application/json">{plotly_json(chart)}</script></div>'
        f"<figcaption>{_prose(chart.caption)}</figcaption></figure>"
    )


def _table(table: Table, part: _Part) -> str:
    rows = _rows_that_fit(table)
    content = as_csv(table).encode()
    name = _text(part.prefix + table.name)
    if len(content) > TABLE_BYTES or len(rows) < len(table.rows):
        export = f"<small>{len(rows):,} of {len(table.rows):,} rows; --csv writes all</small>"
    else:
        export = f'<a download="{name}.csv" href="data:text/csv;base64,{_base64(content)}">CSV</a>'
    title = _text(table.name.replace("_", " ").capitalize())
    head = "".join(map(_column_heading, table.columns))
    return (
        f'<section class="table"><h3>{title} <small>{_text(part.label)}</small> {export}</h3>'
        f'<div class="scroll"><table id="{name}"><thead><tr>{head}</thead>'
        f"<tbody>{''.join(rows)}</tbody></table></div></section>"
    )


def _column_heading(name: str) -> str:
    """Let the name break between its words, though not before a unit's letters."""
    breakable = re.sub(r"_(?=[a-z]{3})", "_<wbr>", _text(name))
    return f"<th>{breakable}</th>"


def _rows_that_fit(table: Table) -> list[str]:
    rows = []
    size = 0
    for values in table.rows:
        row = "<tr>" + "".join(_cell("td", value) for value in values)
        rows.append(row)
        size += len(row.encode())
        if size > TABLE_BYTES:
            break
    return rows


def _cell(tag: str, value: Any) -> str:
    attribute = ' class="prose"' if len(shown(value)) > LONGEST_UNWRAPPED else ""
    return f"<{tag}{attribute}>{_text(value)}</{tag}>"


def _text(value: Any) -> str:
    return html.escape(shown(value))


def _prose(text: str) -> str:
    return html.escape(printable(text[:LONGEST_SENTENCE]))


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
