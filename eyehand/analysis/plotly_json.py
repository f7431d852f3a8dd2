"""A chart as the JSON from which the report's script has Plotly draw it."""

import html
from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np

from eyehand.analysis.findings import Chart
from eyehand.analysis.text import printable
from eyehand.drivers.profile import merged

DECIMALS = 5
"""More would only make the page larger."""


def plotly_json(chart: Chart) -> str:
    """Return the chart's `data` and `layout`, as text that is safe inside a script element."""
    layout = {
        "height": 340,
        "margin": {"l": 56, "r": 32, "t": 8, "b": 48},
        "modebar": {"orientation": "v"},
        "font": {"family": "system-ui, sans-serif", "size": 12},
        "hovermode": "closest",
        "showlegend": True,
        "legend": {"orientation": "h", "y": 1.0, "yanchor": "bottom"},
        "xaxis": {"title": {"text": chart.x}, "zeroline": False},
        "yaxis": {
            "title": {"text": chart.y},
            "zeroline": False,
            "automargin": True,
            "scaleanchor": "x" if chart.to_scale else None,
        },
    }
    figure = _plain({"data": chart.traces, "layout": merged(layout, chart.layout)})
    return msgspec.json.encode(figure).decode().replace("<", "\\u003c")


def _plain(value: Any) -> Any:
    """Round numbers and drop what is None. Plotly reads tags in any label, so escape strings."""
    if isinstance(value, Mapping):
        return {
            key: item if key == "hovertemplate" else _plain(item)  # Those are our own markup.
            for key, item in value.items()
            if item is not None
        }
    if isinstance(value, np.ndarray | np.generic):
        return np.asarray(value).round(DECIMALS).tolist()
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return round(value, DECIMALS)
    if isinstance(value, str):
        return html.escape(printable(value), quote=False)
    return value
