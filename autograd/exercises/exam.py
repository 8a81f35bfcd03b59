"""Worksheets and their answer keys in LaTeX, for pdflatex: one exercise to a page."""

from collections.abc import Iterable
from itertools import zip_longest

from autograd.exercises.draft import Line
from autograd.exercises.exercise import Exercise
from autograd.formula.latex import escape, latex
from autograd.render import Picture, tikz

# \sheet{title}{corner}{body} is one page. A body that is too long for it is shrunk.
_LAYOUT = r"""\usepackage[margin=2cm]{geometry}
\pagestyle{empty}
\setlength{\parindent}{0pt}
\newcommand{\sheet}[3]{\rgfit{\linewidth}{0.99\textheight}{\begin{minipage}{\linewidth}%
  \raggedright\setlength{\parskip}{0.7em}%
  \setlength{\lineskip}{0.5em}\setlength{\lineskiplimit}{0.3em}%
  {\large\bfseries #1}\hfill #2\par\vspace{0.4em}\hrule\par #3\end{minipage}}\newpage}
"""


def worksheets(sheets: Iterable[Exercise]) -> str:
    def page(sheet: Exercise) -> str:
        blanks = [_line([q.math]) + r" $=$ \rule[-0.4em]{3.5cm}{0.4pt}" for q in sheet.questions]
        body = [*_statement(sheet), _picture(sheet.picture(), "9cm"), _columns(blanks, "1.8em")]
        return _page(f"Worksheet: {sheet.heading}", r"Name:\hspace*{6cm}", body)

    return _document(map(page, sheets))


def answer_key(sheets: Iterable[Exercise]) -> str:
    def page(sheet: Exercise) -> str:
        answers = _columns([_line(answer) for answer in sheet.answers()], "1.2em")
        working = (rf"\hangindent=2em {_line(line)}" for line in sheet.key())
        body = [*_statement(sheet), _picture(sheet.solved_picture(), "6cm")]
        body += [rf"{{\boldmath\bfseries{answers}}}", "Working:", *working]
        return _page(f"Answer key: {sheet.heading}", "", body)

    return _document(map(page, sheets))


def _statement(sheet: Exercise) -> list[str]:
    return [_line(line) for line in (*sheet.statement, sheet.request)]


def _picture(picture: Picture | None, height: str) -> str:
    return rf"\centerline{{{tikz.fitted(picture.scene, height=height)}}}\medskip" if picture else ""


def _line(line: Line) -> str:
    return "".join(
        _words(piece) if isinstance(piece, str) else rf"$\displaystyle {latex(piece)}$"
        for piece in line
    )


def _words(words: str) -> str:
    return escape(words).replace("  ", r"\quad ").replace("; ", r";\quad ")


def _columns(items: list[str], gap: str) -> str:
    """A numbered list that runs down two columns."""
    numbered = [f"{i}.~~{item}" for i, item in enumerate(items, 1)]
    half = (len(items) + 1) // 2
    pairs = zip_longest(numbered[:half], numbered[half:], fillvalue="")
    rows = "".join(f"{left} & {right} \\\\[{gap}]\n" for left, right in pairs)
    column = r"p{0.48\linewidth}"
    return f"\\begin{{tabular}}{{@{{}}{column}{column}@{{}}}}\n{rows}\\end{{tabular}}"


def _page(title: str, corner: str, paragraphs: Iterable[str]) -> str:
    body = "\n\n".join(paragraphs)
    return f"\\sheet{{{escape(title)}}}{{{corner}}}{{\n{body}\n}}\n"


def _document(pages: Iterable[str]) -> str:
    head = f"\\documentclass[11pt,a4paper]{{article}}\n{tikz.PACKAGES}{tikz.DEFINITIONS}\n{_LAYOUT}"
    body = "\n".join(pages)
    return f"{head}\n\\begin{{document}}\n\n{body}\n\\end{{document}}\n"
