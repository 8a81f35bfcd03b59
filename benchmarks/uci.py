"""The classic table of training errors: python benchmarks/uci.py DIR

DIR holds the six original files of the UCI Machine Learning Repository that are named below.
"""

import sys
from pathlib import Path
from statistics import median
from time import perf_counter

from joblib import Parallel, delayed
from timing import header, row

from nn import learn, read_table

SEEDS, FEW_SEEDS = 20, 5
NETWORK = {"activation": "sigmoid", "bias": False}
CLASSIC = {"output": "sigmoid", "loss": "squared_error", "optimizer": "sgd", "batch_size": 1}
BEST = {
    "output": "softmax", "loss": "cross_entropy", "optimizer": "adam", "batch_size": 32,
    "final_lr": 0,
}  # fmt: skip

ENCODINGS = {
    "Lenses": ("lenses.data", {"categorical": "2,3,4,5", "categories": "binary"}),
    "Iris": ("iris.data", {"ramps": 2}),
    "Vote": ("house-votes-84.data", {"target": 1, "categories": "level"}),
    "Mushroom": ("agaricus-lepiota.data", {"target": 1, "categories": "binary"}),
    "Chess": ("kr-vs-kp.data", {"categories": "binary"}),
    "Bupa": ("bupa.data", {"ramps": [4, 4, 4, 4, 3, 3], "whiten": True}),
}
FOR_VOTE = {"lr": 0.01, "epochs": 8000, "weight_decay": 1e-5}
FOR_CHESS = {"lr": 0.03, "epochs": 1000, "weight_decay": 1e-6}
FOR_BUPA = {"lr": 0.003, "epochs": 30_000, "weight_decay": 1e-4}

# The data, the sizes, the share of rows left out, the percentage to meet, the classic recipe's
# rate and epochs, and the settings for the best recipe.
TABLE = [
    ("Lenses", [5, 3, 3], 0, 4.17, 0.5, 5000, None),
    ("Iris", [8, 4, 3], 0.5, 2.67, 0.5, 2000, None),
    ("Iris", [8, 4, 3], 0, 13, 0.5, 2000, None),
    ("Vote", [16, 5, 2], 0, 0, 0.5, 3000, FOR_VOTE),
    ("Vote", [16, 3, 2], 0, 0, 0.5, 3000, FOR_VOTE),
    ("Mushroom", [55, 5, 2], 0, 0, 0.5, 60, None),
    ("Mushroom", [55, 2, 2], 0, 0, 0.1, 60, None),
    ("Chess", [37, 5, 2], 0, 0, 0.5, 500, FOR_CHESS),
    ("Chess", [37, 2, 2], 0, 0.09, 0.03, 3000, FOR_CHESS),
    ("Bupa", [22, 5, 2], 0, 0, 0.1, 3000, FOR_BUPA),
    ("Bupa", [22, 4, 2], 0, 0, 0.1, 3000, FOR_BUPA),
    ("Bupa", [22, 2, 2], 0, 0.29, 0.1, 3000, FOR_BUPA),
]


def percentages(table, seeds, sizes, **options):
    """The training errors, and the test error of the seed that did best in training."""

    def run(seed):
        result = learn(table, hidden=sizes[1:-1], seed=seed, curves=False, **NETWORK, **options)
        assert result.model.network.sizes == sizes
        return round(100 * result.train_error, 2), 100 * (result.test_error or 0)

    runs = Parallel(-1)(delayed(run)(seed) for seed in range(seeds))
    return [train for train, _ in runs], min(runs, key=lambda errors: errors[0])[1]


def main(folder):
    start, met = perf_counter(), 0
    header(
        "Network", "To meet", "Classic: best", "median", "Best recipe: best", "median", "Met",
        "No hidden layer", "Held out",
    )  # fmt: skip
    for name, sizes, share, goal, lr, epochs, aids in TABLE:
        file, encoding = ENCODINGS[name]
        table = read_table(Path(folder, file))
        classic = CLASSIC | encoding | {"lr": lr, "epochs": epochs, "test_share": share}
        plain, aided = percentages(table, SEEDS, sizes, **classic)[0], []
        if min(plain) > goal and aids:
            aided = percentages(table, SEEDS, sizes, **classic | BEST | aids)[0]
        shallow = percentages(table, FEW_SEEDS, sizes[::2], **classic)[0]
        classic["test_share"] = share or 0.2
        held_out = percentages(table, FEW_SEEDS, sizes, **classic)[1]
        meeting = sum(error <= goal for error in aided or plain)
        met += meeting > 0
        row(
            f"{name} {'-'.join(map(str, sizes))}" + ", 75 rows" * bool(share),
            f"{goal:g}%",
            *(
                f"{f(errors):.2f}%" if errors else ""
                for errors in (plain, aided)
                for f in (min, median)
            ),
            f"{meeting} of {SEEDS}" if meeting else "**no**",
            f"{min(shallow):.2f}%",
            f"{held_out:.1f}%",
        )
    print(f"\n{met} of {len(TABLE)} met, in {perf_counter() - start:.0f} s.")


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
