"""From a formula's text to its derivative as text and LaTeX, beside SymPy.

SymPy only differentiates here. Its `simplify` would tidy as we do, and takes far longer.
"""

from time import perf_counter

from timing import duration, header, medians, row

FORMULAS = {
    "a chain of three": "(5 - 3*exp(-{n}*x))**2",
    "a quotient": "(x**2 + {n})/sqrt(1 + x**2)",
    "two neurons": "(y - tanh(v*tanh(w*x + {n}) + b))**2",
    "a polynomial of 50 terms": " + ".join(f"{{n}}*x**{i}" for i in range(50)),
}
ROUNDS = 20  # each with another constant, so that neither side can look the answer up


def measure():
    import sympy

    from autograd import derivative

    def ours(text):
        slope = derivative(text, "x")
        return slope.text, slope.latex

    def theirs(text):
        slope = sympy.sympify(text).diff("x")
        return str(slope), sympy.latex(slope)

    figures = {}
    for name, formula in FORMULAS.items():
        times = []
        for derive in (ours, theirs):
            derive(formula.format(n=99))
            start = perf_counter()
            for n in range(ROUNDS):
                derive(formula.format(n=n + 2))
            times.append((perf_counter() - start) / ROUNDS)
        figures[name] = [*times, times[1] / times[0]]
    return figures


if __name__ == "__main__":
    header("Derivative of", "Retrograd", "SymPy", "Times as fast")
    for name, (ours, theirs, ratio) in medians(measure).items():
        row(name, duration(ours), duration(theirs), f"{ratio:.1f}")
