"""`retrograd train` beside scikit-learn's MLPClassifier: python benchmarks/tables.py FOLDER…

The folders hold penguins.csv and the three UCI files that are named below. --million adds a table
of a million rows, which takes another minute.
"""

import os
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.neural_network import MLPClassifier
from timing import duration, header, race, row

from nn import learn

SEEDS = 5
SETS = [  # the name, the file, the target for the command, and the target for pandas
    ("Penguins", "penguins.csv", "species", "'species'"),
    ("Mushroom", "agaricus-lepiota.data", "1", "0"),
    ("Chess", "kr-vs-kp.data", "37", "36"),
    ("Vote", "house-votes-84.data", "1", "0"),
    ("Digits", None, "class", None),
]
FROM_FILE = """
import pandas as pd
X = pd.read_csv({path!r}, header={header}); y = X.pop({target})
X = pd.get_dummies(X.fillna(X.median(numeric_only=True)), dtype=float)
"""
DIGITS = "from sklearn.datasets import load_digits\nX, y = load_digits(return_X_y=True)\n"
SCRIPT = """
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
X, X_test, y, y_test = train_test_split(X, y, test_size=0.2, stratify=y, random_state=0)
model = make_pipeline(StandardScaler(), MLPClassifier([32], random_state=0)).fit(X, y)
print(model.score(X, y), model.score(X_test, y_test))
"""
COMMAND = [sys.executable, "-c", "from nn.app.cli import main; main()", "train"]
quietly = partial(subprocess.run, check=True, capture_output=True)


def accuracies(source, target, seed):
    """Ours and theirs, on the same split, encoding and layers."""
    result = learn(source, target=target, seed=seed, curves=False)
    peer = MLPClassifier(result.recipe.hidden, random_state=seed)
    peer.fit(result.train.X, result.train.Y[:, 0])
    return 1 - result.test_error, peer.score(result.test.X, result.test.Y[:, 0])


def beside_scikit_learn(folders):
    header("Data", "Test accuracy", "MLPClassifier", "Whole command", "× its script")
    for name, file, target, column in SETS:
        source, reading = "digits", DIGITS
        if file:
            source = str(next(p for folder in folders if (p := Path(folder, file)).exists()))
            heading = 0 if file.endswith(".csv") else None
            reading = FROM_FILE.format(path=source, header=heading, target=column)
        means = np.mean([accuracies(source, target, seed) for seed in range(SEEDS)], 0)
        ours, theirs = race(
            partial(quietly, [*COMMAND, source, "--target", target]),
            partial(quietly, [sys.executable, "-c", reading + SCRIPT]),
            rounds=3,
        )
        row(name, *(f"{x:.1%}" for x in means), duration(ours), f"{theirs / ours:.1f}")


def scaling(folder, sizes):
    header("Rows of 12 columns", "Whole command", "Peak memory")
    for rows in sizes:
        rng, path = np.random.default_rng(0), Path(folder, "large.csv")
        with path.open("w") as file:
            for x in rng.normal(size=(rows, 10)).round(4):
                print(*x, "abc"[int(abs(x[0]) * 9) % 3], x[0] * x[1] > 0, sep=",", file=file)
        usage = []

        def run(path=path, usage=usage):
            process = subprocess.Popen([*COMMAND, path], stdout=subprocess.DEVNULL)
            _, status, used = os.wait4(process.pid, 0)
            assert status == 0
            usage.append(used.ru_maxrss)

        row(f"{rows:,}", duration(race(run, rounds=3)[0]), f"{np.median(usage) / 1024:,.0f} MB")


if __name__ == "__main__":
    folders = [word for word in sys.argv[1:] if word != "--million"]
    sizes = [10_000, 100_000, 1_000_000] if "--million" in sys.argv else [10_000, 100_000]
    if not folders:
        sys.exit(__doc__)
    warnings.simplefilter("ignore")  # MLPClassifier's, on reaching its limit of epochs
    with tempfile.TemporaryDirectory() as scratch:
        scaling(scratch, sizes)  # first, since a child's peak memory starts from its parent's
    beside_scikit_learn(folders)
