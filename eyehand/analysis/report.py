"""The report: one HTML file that holds all that it needs, and may load nothing else."""

import base64
import hashlib
import html
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from typing import Any

import msgspec
import numpy as np

from eyehand.analysis.analysis import Analysis
from eyehand.analysis.findings import Chart, Findings, Picture, Table
from eyehand.analysis.text import as_csv, printable, shown
from eyehand.drivers.profile import merged

TABLE_BYTES = 1 << 20
"""What a table may add to the page, and as much again for its CSV file."""
JUDGES = {
    "referee": "The results are those of the simulation's referee.",
    "robot": "The bag holds no referee's figures: the results are estimated from its topics.",
}


def render(analyses: Sequence[Analysis], comparison: Findings | None = None) -> str:
    """Return the page. Two bags stand side by side, under their comparison."""
    sources = files("plotly") / "package_data/plotly.min.js", files(__package__) / "report.js"
    scripts = [source.read_text("utf-8") for source in sources]
    hashes = (_base64(hashlib.sha256(script.encode()).digest()) for script in scripts)
    allowed = " ".join(f"'sha256-{digest}'" for digest in hashes)
    policy = (
        f"default-src 'none'; script-src {allowed}; style-src 'unsafe-inline'; img-src data: blob:"
    )
    title = _text(" and ".join(one.path.absolute().name for one in analyses))
    return "\n".join(
        [
            '<!doctype html><html lang="en"><head><meta charset="utf-8">',
            f'<meta http-equiv="Content-Security-Policy" content="{policy}">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f'<title>{title}: eyehand report</title><link rel="icon" href="data:,">',
            f"<style>{(files(__package__) / 'report.css').read_text('utf-8')}</style></head>",
            f"<body><h1>{title}</h1>",
            *_body(analyses, comparison),
            *(f"<script>{script}</script>" for script in scripts),
            "</body></html>",
        ]
    )


def _body(analyses: Sequence[Analysis], comparison: Findings | None) -> Iterator[str]:
    if comparison:
        yield f'<h2>{comparison.title}</h2><div class="grid">'
        yield from _contents(comparison)
        yield "</div>"
    yield _columns([[_head(one, named=bool(comparison))] for one in analyses])
    ordered = ([*one.sections[1:], one.sections[0]] for one in analyses)
    sections = [{section.title: section for section in own} for own in ordered]
    for title in dict.fromkeys(title for own in sections for title in own):
        yield f"<h2>{_text(title)}</h2>"
        yield _columns([list(_contents(own[title])) if title in own else [] for own in sections])


def _columns(columns: Sequence[Sequence[str]]) -> str:
    cells = "".join(f'<div class="grid">{"".join(column)}</div>' for column in columns)
    return f'<div class="columns">{cells}</div>'


def _head(analysis: Analysis, *, named: bool) -> str:
    facts = analysis.facts
    words = [
        f"{facts['messages']:,} messages in {shown(facts['recorded_s'])} s",
        *(shown(facts[name]) for name in ("task", "robot") if facts[name]),
        *(["simulated"] if facts["simulated"] else []),
    ]
    parts = [f"<h2>{_text(analysis.path)}</h2>"] if named else []
    parts.append(f"<p>{_text(' · '.join(words))}. {JUDGES.get(facts['judged_by'], '')}</p>")
    parts += [f'<p class="loss">Lost: {_prose(loss)}</p>' for loss in analysis.losses]
    if not named:
        figures = "".join(
            f"<div><dt>{_text(name)}</dt><dd>{_text(value)}</dd></div>"
            for name, value in analysis.figures.items()
            if value is not None
        )
        parts.append(f"<dl>{figures}</dl>")
    return f'<header class="wide">{"".join(parts)}</header>'


def _contents(section: Findings) -> Iterator[str]:
    yield from (f'<p class="note wide">{_prose(note)}</p>' for note in section.notes)
    for chart in section.charts:
        yield _picture(chart) if isinstance(chart, Picture) else _chart(chart)
    yield from (_table(table) for table in section.tables if table.rows)


def _picture(picture: Picture) -> str:
    source = f"data:image/png;base64,{_base64(picture.png)}"
    return f'<figure><img alt="{_text(picture.title)}" src="{source}"></figure>'


def _chart(chart: Chart) -> str:
    layout = {
        "height": 340,
        "margin": {"l": 56, "r": 32, "t": 8, "b": 48},
        "modebar": {"orientation": "v"},
        "font": {"family": "system-ui, sans-serif", "size": 12},
        "hovermode": "closest",
        "legend": {"orientation": "h", "y": 1.0, "yanchor": "bottom"},
        "xaxis": {"title": {"text": chart.x}, "zeroline": False},
        "yaxis": {"title": {"text": chart.y}, "zeroline": False, "automargin": True}
        | ({"scaleanchor": "x"} if chart.to_scale else {}),
    }
    figure = _for_plotly({"data": chart.traces, "layout": merged(layout, chart.layout)})
    data = msgspec.json.encode(figure).decode().replace("<", "\\u003c")
    return (
        f'<figure class="{"wide" * chart.wide}"><h3>{_text(chart.title)}</h3>'
        f'<div class="chart"><script type="application/json">{data}</script></div>'
        f"<figcaption>{_prose(chart.caption)}</figcaption></figure>"
    )


def _for_plotly(value: Any) -> Any:
    """Plotly reads tags in any label, so all strings but our own templates are escaped."""
    if isinstance(value, Mapping):
        given = {key: item for key, item in value.items() if item is not None}
        return {k: v if k == "hovertemplate" else _for_plotly(v) for k, v in given.items()}
    if isinstance(value, np.ndarray | np.generic):
        return np.asarray(value).round(5).tolist()
    if isinstance(value, list | tuple):
        return [_for_plotly(item) for item in value]
    if isinstance(value, float):
        return round(value, 5)
    return html.escape(printable(value), quote=False) if isinstance(value, str) else value


def _table(table: Table) -> str:
    rows, size = [], 0
    for row in table.rows:
        rows.append("<tr>" + "".join(f"<td>{_text(value)}" for value in row))
        if (size := size + len(rows[-1].encode())) > TABLE_BYTES:
            break
    content = as_csv(table).encode("utf-8-sig")
    name, link = _text(table.name), f"data:text/csv;base64,{_base64(content)}"
    export = f'<a download="{name}.csv" href="{link}">CSV</a>'
    if len(content) > TABLE_BYTES or len(rows) < len(table.rows):
        export = f"<small>{len(rows):,} of {len(table.rows):,} rows; --csv writes all</small>"
    head = "".join(f"<th>{_text(column)}</th>" for column in table.columns)
    return (
        f'<section class="{"wide" * (len(table.columns) > 4)}">'
        f"<h3>{name.replace('_', ' ').capitalize()} {export}</h3>"
        f'<div class="scroll"><table id="{name}"><thead><tr>{head}</thead>'
        f"<tbody>{''.join(rows)}</tbody></table></div></section>"
    )


def _text(value: Any) -> str:
    return html.escape(shown(value))


def _prose(text: str) -> str:
    return html.escape(printable(text[:1000]))


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
