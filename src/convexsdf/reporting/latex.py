"""Results as LaTeX. Fragments need the package booktabs, and every engine compiles them."""

from __future__ import annotations

import numbers
import re
import unicodedata
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any

import pandas as pd

from ..errors import InputError
from ..summary import Summary, format_value
from .content import ROWS_SHOWN, Content

_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi - pi rho"
_GREEK += " varsigma sigma tau upsilon phi chi psi omega"
_CHARACTERS = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # which would be read as options of a line break
    **{chr(0x3B1 + j): f"$\\{name}$" for j, name in enumerate(_GREEK.split()) if name != "-"},
    **{
        sign: f"\\{command}{{}}"
        for sign, command in {
            "\\": "textbackslash", "~": "textasciitilde", "^": "textasciicircum",
            "<": "textless", ">": "textgreater", "|": "textbar", "`": "textasciigrave",
            "ß": "ss", "æ": "ae", "Æ": "AE", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "œ": "oe",
            "€": "texteuro", "£": "pounds", "¥": "textyen", "²": "texttwosuperior", "…": "dots",
            "\u2013": "textendash", "\u2014": "textemdash", "\u2019": "textquoteright",
        }.items()
    },
    '"': '\\texttt{"}',
}  # fmt: skip
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
                    "`'^~=u.\"rHvc", strict=True))  # fmt: skip
_NUMBER = re.compile(r"(-?\d+\.?\d*)(?:e([+-]\d+))?")
_COLUMNS_ON_A_PAGE = 6
_PREAMBLE = r"""\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{booktabs,longtable}
\setlength{\parindent}{0pt}
\setlength{\LTleft}{0pt}
\begin{document}"""


def to_latex(result: Any) -> str:
    r"""A data frame, a comparison or a result's summary as ``tabular`` environments.

    Names are escaped. A letter that pdfLaTeX cannot set is written as its code, ``U+682A``.

    Examples
    --------
    >>> print(to_latex(pd.DataFrame({"weight": [-0.5]}, ["a_b%"])))
    \begin{tabular}{lr}
    \toprule
     & weight \\
    \midrule
    a\_b\% & $-0.5$ \\
    \bottomrule
    \end{tabular}
    """
    if isinstance(result, pd.DataFrame | pd.Series):
        return _table(pd.DataFrame(result), "tabular")
    summary = result.summary() if hasattr(result, "summary") else result
    if not isinstance(summary, Summary):
        raise InputError(f"to_latex takes a result or a data frame, not a {type(result).__name__}.")
    parts = [_facts(summary.sections, "tabular")] if summary.sections else []
    parts += [_table(frame, "tabular") for frame in summary.tables.values()]
    return "\n\n\\medskip\n".join(parts)


def document(content: Content) -> str:
    """All of a report but its charts, as a document of its own."""
    summary = content.summary
    parts = [_PREAMBLE, f"\\section*{{{escape(summary.title)}}}", escape(content.lead)]
    parts += [_facts(summary.sections, "longtable")] if summary.sections else []
    if summary.notes:
        parts += [
            _heading("Assumptions and notes"),
            "\\par\\smallskip\n".join(map(escape, summary.notes)),
        ]
    if content.formula:
        lines = (escape(line).replace("  ", "~~") for line in content.formula.splitlines())
        typed = "\n".join(f"\\mbox{{}}{line}\\par" for line in lines)
        parts += [_heading("The problem"), f"{{\\ttfamily\\raggedright\n{typed}}}"]
        parts += [_list(content.symbols.items())] if content.symbols else []
    listings = [(title, "", frame) for title, frame in summary.tables.items()]
    listings += [(table.title, table.caption, table.frame) for table in content.tables.values()]
    for title, caption, frame in listings:
        cut = f" The first {ROWS_SHOWN} of {len(frame)} rows." if len(frame) > ROWS_SHOWN else ""
        parts += [_heading(title), escape(caption + cut)]
        for start in range(0, frame.shape[1], _COLUMNS_ON_A_PAGE):
            page = frame.iloc[:ROWS_SHOWN, start : start + _COLUMNS_ON_A_PAGE]
            parts.append(f"{{\\small\n{_table(page, 'longtable')}}}")
    return "\n\n".join([*filter(None, parts), "\\end{document}\n"])


def escape(text: Any) -> str:
    r"""Text that LaTeX prints as it stands.

    >>> print(escape("Société -- 5% <b>"))
    Soci\'{e}t\'{e} -{}- 5\% \textless{}b\textgreater{}
    """
    letters = "".join(map(_letter, unicodedata.normalize("NFC", str(text))))
    return re.sub(r"([-',])(?=\1)", r"\1{}", letters)  # doubled, these would join into one sign


def _letter(letter: str) -> str:
    if letter in _CHARACTERS:
        return _CHARACTERS[letter]
    if letter.isspace() or not letter.isprintable():
        return " "
    parts = unicodedata.normalize("NFD", letter)
    if parts[0].isascii() and parts[0].isalpha() and parts[1:] in _ACCENTS:
        return f"\\{_ACCENTS[parts[1:]]}{{{parts[0]}}}"
    return letter if letter.isascii() else f"{{[U+{ord(letter):04X}]}}"


def _cell(value: Any) -> str:
    if pd.isna(value) is True:
        return ""
    text = format_value(value)
    if isinstance(value, numbers.Real) and text in ("inf", "-inf"):
        return f"${text[:-3]}\\infty$"
    if not (number := _NUMBER.fullmatch(text)):
        return escape(text)
    return f"${number[1]}\\times10^{{{int(number[2])}}}$" if number[2] else f"${text}$"


def _table(frame: pd.DataFrame, environment: str) -> str:
    """The first of two levels of row labels becomes a heading over its rows."""
    grouped, width = frame.index.nlevels == 2, frame.shape[1] + 1
    corner = " ".join(str(name) for name in frame.index.names[grouped:] if name is not None)
    lines = [_row(map(_label, [corner, *frame.columns])), "\\midrule"]
    lines += ["\\endhead"] if environment == "longtable" else []
    steps: Iterable[Any] = pairwise([None, *frame.index])
    for (before, label), values in zip(steps, frame.itertuples(index=False), strict=True):
        if grouped and (before is None or before[0] != label[0]):
            lines += ["\\addlinespace"] * (before is not None) + [_group(label[0], width)]
        lines.append(_row([_label(label[1] if grouped else label), *map(_cell, values)]))
    return _ruled(lines, environment, "l" + "r" * (width - 1))


def _facts(sections: Mapping[str, Mapping[str, Any]], environment: str) -> str:
    lines: list[str] = []
    for heading, facts in sections.items():
        lines += ["\\addlinespace"] * bool(lines) + [_group(heading, 2)]
        lines += [_row([escape(label), _cell(value)]) for label, value in facts.items()]
    return _ruled(lines, environment, "lp{0.5\\linewidth}")


def _label(label: Any) -> str:
    return escape(format_value(label))


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + " \\\\"


def _group(heading: Any, width: int) -> str:
    return _row([f"\\multicolumn{{{width}}}{{l}}{{\\emph{{{_label(heading)}}}}}"])


def _ruled(lines: list[str], environment: str, columns: str) -> str:
    begin, end = f"\\begin{{{environment}}}{{{columns}}}", f"\\end{{{environment}}}"
    return "\n".join([begin, "\\toprule", *lines, "\\bottomrule", end])


def _heading(title: str) -> str:
    return f"\\subsection*{{{escape(title)}}}"


def _list(entries: Iterable[tuple[str, str]]) -> str:
    items = [f"\\item[{{{escape(term)}}}] {escape(text)}" for term, text in entries]
    return "\n".join(["\\begin{description}", *items, "\\end{description}"])
