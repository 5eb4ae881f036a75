"""The report as one self-contained HTML page."""

from base64 import b64encode
from collections.abc import Sequence
from html import escape
from io import BytesIO

from dcc_perception.evaluation.report import Report, report_tables
from dcc_perception.evaluation.scoring import Mistake

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; margin: 2rem auto; max-width: 72rem; padding: 0 1rem;
       color: #1e232d; background: white }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .8rem; border-bottom: 1px solid #e2e5ea; text-align: left }
.matrix { overflow-x: auto } .matrix td { text-align: center }
figure { display: inline-block; margin: 0 .8rem 1rem 0; width: 16.5rem; vertical-align: top }
img { width: 100%; border: 1px solid #e2e5ea } figcaption { font-size: 13px; overflow-wrap: anywhere }
"""


def render_page(title: str, report: Report, mistakes: Sequence[Mistake]) -> str:
    sections = [f"<h2>{escape(name)}</h2>{_table(rows)}" for name, rows in report_tables(report).items()]
    sections.insert(1, f"<h2>Confusion matrix</h2>{_matrix(report['confusion'])}")
    sections.insert(2, f"<h2>Worst mistakes</h2>{''.join(map(_figure, mistakes)) or '<p>None.</p>'}")
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{_STYLE}</style><h1>{escape(title)}</h1>{''.join(sections)}</html>"
    )


def _cells(tag: str, texts: Sequence[str]) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)


def _table(rows: list[list[str]]) -> str:
    body = "".join(f"<tr>{_cells('td', row)}</tr>" for row in rows[1:])
    return f"<table><tr>{_cells('th', rows[0])}</tr>{body}</table>"


def _matrix(table: dict[str, dict[str, int]]) -> str:
    given = {answer for row in table.values() for answer in row}
    answers = [name for name in table if name in given] + sorted(given - set(table))
    rows = []
    for truth, row in table.items():
        cells = []
        for answer in answers:
            hue = "34,160,94" if answer == truth else "230,120,40"
            weight = row.get(answer, 0) / sum(row.values())
            cells.append(f'<td style="background:rgba({hue},{0.6 * weight:.2f})">{row.get(answer, "")}</td>')
        rows.append(f"<tr>{_cells('th', [truth])}{''.join(cells)}</tr>")
    head = _cells("th", ["truth ↓ answer →", *answers])
    return f'<div class="matrix"><table><tr>{head}</tr>{"".join(rows)}</table></div>'


def _figure(mistake: Mistake) -> str:
    title, png = f"{mistake.answer} {mistake.confidence:.2f}", BytesIO()
    mistake.snapshot.panel([title]).save(png, "PNG")
    encoded = b64encode(png.getvalue()).decode()
    truth = f"<b>{escape(mistake.truth)}</b>" if mistake.truth else "Something not in the truth"
    return (
        f'<figure><img alt="{escape(title)}" src="data:image/png;base64,{encoded}">'
        f"<figcaption>{truth} taken for <b>{escape(mistake.answer)}</b><br>"
        f"{escape(mistake.where)}</figcaption></figure>"
    )
