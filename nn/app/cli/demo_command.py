from pathlib import Path
from typing import Annotated

from typer import Option

from autograd import Value, draw, steps, topological_order
from autograd.graph import rerun
from autograd.support.notation import pretty, short
from autograd.support.text_table import Table
from nn import learn
from nn.support.reference import reference_network

STEP = 1e-5


def demo(
    out: Annotated[Path, Option(help="The folder to write into.")] = Path("retrograd-demo"),
) -> None:
    """Take a 2-2-1 network through forward and backward, draw it, then train on Iris."""
    _, loss = reference_network()
    loss.backward()
    print(_gradients(loss), end="\n\n")
    print("Wrote", draw(loss, view="layers").save(out / "network.svg"))
    print("Wrote", *steps(loss, lr=0.5).save(out / "steps.html"), end="\n\n")
    result = learn("iris", hidden=8)
    print(result, end="\n\n")
    for name, (error,) in result.errors.items():
        print(f"Iris {name} accuracy: {1 - error:.1%}")
    print("Wrote", result.save_report(out / "report.html"))
    print("\nNext, change the numbers yourself in your browser: retrograd lab")


def _gradients(loss: Value) -> Table:
    """Each quantity's gradient, beside what nudging that quantity does to the loss."""
    quantities = [node for node in topological_order(loss) if node.label and node.role != "target"]
    quantities.sort(key=lambda node: node.role != "input")
    rows, gaps = [], []
    for node in quantities:
        up, down = (rerun(loss, {node: node.data + h})[loss].data for h in (STEP, -STEP))
        slope = (up - down) / (2 * STEP)
        gaps.append(abs(slope - node.grad))
        rows.append([pretty(node.label), *(short(x, 8) for x in (node.data, node.grad, slope))])
    return Table(
        ["quantity", "value", "gradient of ℓ", "finite difference"],
        rows,
        above="x → u1 → h → u2 → ŷ → ℓ, with sigmoids, ℓ = (y − ŷ)² and y = 1\n",
        below=f"\nBackpropagation and finite differences differ by at most {short(max(gaps), 1)}.",
    )
