"""Times scikit-learn on the arrays that speed-sklearn.R wrote.

The data is first put in the layout that Python users have: rows in C order,
or a CSR matrix. Prints the version, then the seconds to fit and to predict.
"""

import statistics
import sys
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
import scipy.sparse
import sklearn
from sklearn.naive_bayes import GaussianNB, MultinomialNB


def median_seconds(run: Callable[[], object]) -> float:
    return statistics.median(timeit.repeat(run, number=1, repeat=5))


folder = Path(sys.argv[1])
y = np.fromfile(folder / "y", np.int32)
values = np.fromfile(folder / "x")
if sys.argv[2] == "GaussianNB":
    x = np.ascontiguousarray(values.reshape(-1, len(y)).T)
    model = GaussianNB(var_smoothing=0)
else:
    rows, starts = (np.fromfile(folder / name, np.int32) for name in "ip")
    shape = (len(y), len(starts) - 1)
    x = scipy.sparse.csc_matrix((values, rows, starts), shape).tocsr()
    model = MultinomialNB(alpha=0.5)

model.fit(x, y).predict_proba(x[:2000]).tofile(folder / "prob")
print(sklearn.__version__)
print(median_seconds(lambda: model.fit(x, y)))
print(median_seconds(lambda: model.predict_proba(x)))
