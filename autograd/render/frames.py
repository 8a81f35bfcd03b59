"""Steps as slides: the picture, laid out once, above each step's mathematics."""

from io import BytesIO
from itertools import groupby
from textwrap import wrap

from autograd.explain.steps import Step
from autograd.explain.views import Box
from autograd.formula.typeset import Math, spans
from autograd.render.boxes import gradient_lines
from autograd.render.picture import COLOURS, FAINT, FONT, INK, Picture, label_text, load
from autograd.render.walkthrough import Steps, running_lines

MARGIN, LINE, LETTER = 16, 21, 6.9  # in points; LETTER is a generous average width
COLUMNS = 80  # letters in a line

Spans = list[tuple[str, str]]  # pieces of text, each with its colour


class Frames:
    def __init__(self, steps: Steps) -> None:
        self.steps = steps
        graph = load(steps.drawing.graph(steps.widest_faces).source)
        graph.layout("dot")
        _, _, width, height = map(float, graph.graph_attr["bb"].split(","))
        self.lines = [[part for line in step.lines for part in _broken(line)] for step in steps]
        longest = max(_letters(line) for lines in self.lines for line in lines)
        self.width = max(width, LETTER * max(longest, COLUMNS))
        notes = (wrap(step.note, COLUMNS) for step in steps)
        self.below = LINE * max(1 + len(a) + len(b) for a, b in zip(self.lines, notes, strict=True))

        # Two unseen corners give every frame the same 16:9 page.
        page_width = max(self.width, (height + self.below + MARGIN) * 16 / 9) + 2 * MARGIN * 16 / 9
        for side in (-1, 1):
            x = (width + side * page_width) / 2
            y = (height - self.below - MARGIN + side * page_width * 9 / 16) / 2
            graph.add_node(
                f"corner{side}", pos=f"{x},{y}", shape="point", style="invis", width=0, label=""
            )
        graph.add_node(
            "caption", pos=f"{width / 2},{-MARGIN - self.below / 2}", shape="plain", fontname=FONT
        )
        for node in steps.drawing.faces:
            graph.get_node(steps.drawing.ids[node]).attr["fixedsize"] = "shape"
        graph.graph_attr.update(layout="nop2", bb="", pad=0)
        self.source = graph.string()

    def picture(self, index: int) -> Picture:
        import graphviz

        steps, graph = self.steps, load(self.source)
        step, ids = steps[index], steps.drawing.ids
        waiting = {later.box for later in steps[index + 1 :] if later.kind == "forward"}
        latest = {s.box: s for s in steps[: index + 1] if s.running_sum}
        crossed = {ids.get(s.link) for s in steps[: index + 1]}
        for box in steps.drawing.faces:
            node = graph.get_node(ids[box])
            node.attr["label"] = self._label(box, box in waiting, latest.get(box))
            if box in latest:
                node.attr["color"] = COLOURS["upstream"]
                node.attr["style"] += "" if latest[box].is_final else ",dashed"
            if box is step.box or (step.link and box is step.link.target):
                node.attr.update(penwidth=3, color=INK if box is step.box else COLOURS["upstream"])
        for edge in graph.edges():
            if edge.attr["id"] == ids.get(step.link):
                edge.attr.update(penwidth=3, color=COLOURS["local"])
            elif edge.attr["id"] not in crossed:
                edge.attr.update(label="", taillabel="")
        graph.get_node("caption").attr["label"] = self._caption(index)
        return Picture(graphviz.Source(graph.string()))

    def pdf(self) -> bytes:
        from pypdf import PdfWriter

        writer, out = PdfWriter(), BytesIO()
        for index in range(len(self.steps)):
            writer.append(BytesIO(self.picture(index).render("pdf")))
            writer.pages[-1].scale_to(960, 540)
        writer.write(out)
        return out.getvalue()

    def _label(self, box: Box, waiting: bool, latest: Step | None) -> str:
        face = self.steps.drawing.faces[box]
        values = ["?" if waiting else value for value in face.values]
        if latest:
            return face._replace(gradient=running_lines(latest)).label()
        return face._replace(values=values, gradient=gradient_lines(box, None)).label(
            FAINT, FAINT if waiting else INK
        )

    def _caption(self, index: int) -> str:
        step = self.steps[index]
        lines = [label_text(f"{index + 1}. {step.title}", bold=True)]
        lines += map(_coloured, self.lines[index])
        lines += [label_text(line, FAINT) for line in wrap(step.note, COLUMNS)]
        lines += [" "] * (self.below // LINE - len(lines))
        rows = "".join(
            f'<tr><td align="left" height="{LINE}" width="{self.width:.0f}">{line}</td></tr>'
            for line in lines
        )
        return f'<<table border="0" cellspacing="0" cellpadding="0">{rows}</table>>'


def _broken(line: Math) -> list[Spans]:
    """A long line goes on below, from one of its signs."""
    terms: list[Spans] = [[]]
    for span in spans(line):
        if span[0].strip() in ("=", "+", "·", "⊙"):
            terms.append([])
        terms[-1].append(span)
    parts = terms[:1]
    for term in terms[1:]:
        if _letters(parts[-1] + term) > COLUMNS:
            parts.append([("\u00a0" * 8, "")])
        parts[-1] += term
    return parts


def _letters(line: Spans) -> int:
    return sum(len(piece) for piece, _ in line)


def _coloured(line: Spans) -> str:
    runs = groupby(line, key=lambda span: span[1])
    return "".join(
        label_text("".join(t for t, _ in run), COLOURS.get(colour, INK)) for colour, run in runs
    )
