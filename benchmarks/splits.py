"""The tables of the benchmarks and how each is cut into training and test rows."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

SEEDS = (23654, 15795, 860, 5390, 29802, 21575, 11964, 11284, 22118, 6265)  # SRBench's


def tables(folder, only=()):
    """Name, inputs and target of each table in a folder: numeric columns, the target last."""
    for path in sorted(Path(folder).glob("*.csv")):
        if not only or any(part in path.stem for part in only):
            values = pd.read_csv(path).select_dtypes("number").to_numpy(float)
            yield path.stem, values[:, :-1], values[:, -1]


def random_split(X, y, seed, rows=3000):
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.25, random_state=seed)
    return X[:rows], y[:rows], X_test, y_test


def far_split(X, y, seed, rows=3000):
    """Test on the fifth of the rows farthest from the centre by Mahalanobis distance."""
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    distance = np.einsum("ij,jk,ik->i", Z, np.linalg.pinv(np.cov(Z.T), hermitian=True, rtol=1e-10), Z)
    near, far = np.split(np.argsort(distance, kind="stable"), [len(y) - len(y) // 5])
    near = np.random.default_rng(seed).permutation(near)[:rows]
    return X[near], y[near], X[far], y[far]
