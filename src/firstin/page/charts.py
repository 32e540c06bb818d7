"""Bar charts, drawn by leather as SVG. page.css gives them their colours and type."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple
from unicodedata import east_asian_width
from xml.etree.ElementTree import Element, SubElement, tostring

import leather
from markupsafe import Markup

from firstin.output import printable

_WIDTH, _ROW, _AXIS = 860, 26, 24
_LABEL_CELLS = 26
_NOTE_ROOM = 120


class Bar(NamedTuple):
    label: str
    parts: Sequence[int]  # stacked from the left
    note: str  # written at its end


class _Bars(leather.Bars):  # type: ignore[misc]
    def legend_to_svg(self, series: Any, palette: Any) -> list[Any]:
        """The page has a legend of its own, which wraps."""
        return []


class _Notes(_Bars):
    """A text at the end of each bar, since paper has no tooltips."""

    def to_svg(self, width: Any, height: Any, x_scale: Any, y_scale: Any, series: Any, palette: Any) -> Element:
        group = Element("g", {"class": "notes"})
        for datum in series.data():
            x, y = x_scale.project(datum.x, 0, width) + 6, y_scale.project(datum.y, height, 0)
            SubElement(group, "text", x=str(x), y=str(y), dy="0.32em").text = datum.row[2]
        return group


def bar_chart(title: str, bars: Sequence[Bar], colours: Sequence[str]) -> Markup:
    """`colours` names a variable of page.css for each part."""
    if not any(sum(bar.parts) for bar in bars):
        return Markup()
    # Rows go by number, since two labels may be cut to the same text.
    rows = [str(number) for number in range(len(bars))]
    ends = [list(accumulate(bar.parts)) for bar in bars]
    chart = leather.Chart()
    for part in reversed(range(len(colours))):  # the longest first, and each shorter one over it
        data = [(end[part], row) for end, row in zip(ends, rows, strict=True)]
        chart.add_series(leather.Series(data), _Bars(f"var(--{colours[part]})"))
    notes = [(end[-1], row, bar.note) for end, row, bar in zip(ends, rows, bars, strict=True)]
    chart.add_series(leather.Series(notes), _Notes())
    chart.set_y_scale(leather.Ordinal(rows[::-1]))
    chart.add_y_axis(tick_formatter=lambda row, *_: _label(bars[int(row)].label))
    chart.add_x_axis(tick_formatter=lambda value, *_: f"{value:,.0f}" if value == int(value) else "")
    return _framed(chart, title, _ROW * len(bars) + _AXIS)


def _framed(chart: Any, title: str, height: int) -> Markup:
    """Without leather's margins, and the row that it keeps for a legend."""
    margin = int(_WIDTH * leather.theme.margin)
    legend = leather.theme.legend_font_char_height + leather.theme.legend_gap
    drawing = chart.to_svg_group(_WIDTH, height + 2 * margin + legend)
    drawing.remove(drawing[0])  # its background
    for element in drawing.iter():
        element.attrib = {name: _short(value) for name, value in element.items() if not name.startswith("font-")}
    view = f"{margin} {margin + legend} {_WIDTH - 2 * margin + _NOTE_ROOM} {height}"
    svg = Element("svg", {"viewBox": view, "role": "img", "aria-label": title})
    svg.append(drawing)
    return Markup(tostring(svg, encoding="unicode"))  # ElementTree has escaped the labels


def _short(value: str) -> str:
    """leather writes coordinates to 28 places."""
    try:
        return f"{float(value):.1f}"
    except ValueError:
        return value


def _label(text: str) -> str:
    """Cut to the room that there is, and padded to it so that all charts line up."""
    text = printable(text)
    cells = list(accumulate(2 if east_asian_width(char) in "WF" else 1.4 if char.isupper() else 1 for char in text))
    if cells and cells[-1] > _LABEL_CELLS:
        text = text[: sum(cell < _LABEL_CELLS for cell in cells)] + "…"
    return text.ljust(_LABEL_CELLS)
