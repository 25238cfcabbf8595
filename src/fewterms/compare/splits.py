"""Which rows each run trains on and is tested on."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from fewterms.model.data import Data
from fewterms.model.repeats import distinct_rows

FEWEST_BLOCKS = 3  # two to train on and one to test on
MOST_LINKED = 0.5  # the share of the groups that repeated inputs may merge before they count as a shared design

Labels = NDArray[np.intp]


class Split(NamedTuple):
    """Masks of rows. No block has rows on both sides."""

    train: NDArray[np.bool_]
    test: NDArray[np.bool_]


@dataclass(frozen=True)
class Design:
    """A split for each run. `test_to_train` is None if all runs share one split and differ only in their seeds."""

    splits: tuple[Split, ...]
    test_to_train: float | None
    description: str


def blocks(data: Data) -> tuple[Labels, str]:
    """A number for each row, from 0, that is shared by rows to hold out together, and what such rows are called."""
    same = distinct_rows(data.columns, len(data)).codes
    if data.groups is None:
        return same, "rows" if same.max() + 1 == len(data) else "sets of rows with the same inputs"
    groups = pd.factorize(data.groups)[0]
    count = groups.max() + 1
    links = coo_array((np.ones(len(data)), (groups, count + same)), shape=(count + same.max() + 1,) * 2)
    linked, labels = connected_components(links, directed=False)
    if linked == count:
        return groups, "groups"
    # Batches that all measure the same conditions would merge into one block, with nothing left to test on.
    if linked < FEWEST_BLOCKS or np.bincount(labels[:count]).max() > MOST_LINKED * count:
        return groups, "groups (most share their inputs with others, so the tests are of new groups, not new inputs)"
    return labels[groups], "sets of groups that share inputs"


def design(data: Data, split: str, repeats: int, test_size: float, rng: np.random.Generator) -> Design:
    """Cut a table as `split` says: "random", "fixed" or "largest:COLUMN"."""
    kind, _, column = str(split).partition(":")
    if split not in ("random", "fixed") and not (kind == "largest" and column):
        raise ValueError(f"split must be 'random', 'fixed' or 'largest:COLUMN', not {split!r}")
    labels, called = blocks(data)
    count = int(labels.max()) + 1
    if count < FEWEST_BLOCKS:
        raise ValueError(f"a comparison needs at least {FEWEST_BLOCKS} {called}, and the table has {count}")
    held = int(np.clip(round(test_size * count), 1, count - FEWEST_BLOCKS + 1))
    share = f"{held:,} of the {count:,} {called}"
    if kind == "random":
        # The test of differences counts a degree of freedom for each split, which must not outnumber the blocks.
        splits = _random(labels, held, min(repeats, count), rng)
        return Design(splits, held / (count - held), f"{len(splits)} random splits, each tested on {share}.")
    if kind == "fixed":
        return Design(_random(labels, held, 1, rng) * repeats, None, f"{repeats} runs on one split, tested on {share}.")
    one, cut = _largest(data, column, labels, test_size)
    text = f"{repeats} runs, tested on the {one.test.sum():,} rows where {column} is {cut:g} or more"
    return Design((one,) * repeats, None, f"{text} and trained on {one.train.sum():,} rows below.")


def _random(labels: Labels, held: int, repeats: int, rng: np.random.Generator) -> tuple[Split, ...]:
    """Distinct splits, dealt from shuffles as cross-validation's are, so that blocks are tested about equally often."""
    count, splits = labels.max() + 1, dict[bytes, Split]()
    while len(splits) < repeats:
        hands = rng.permutation(count) // held
        for hand in range(min(count // held, repeats - len(splits))):
            test = (hands == hand)[labels]
            splits[np.packbits(test).tobytes()] = Split(~test, test)
    return tuple(splits.values())


def _largest(data: Data, column: str, labels: Labels, test_size: float) -> tuple[Split, float]:
    """Test on a column's largest values, and train on the blocks that lie wholly below them."""
    numeric = {data.target: data.y} | {name: v for name, v in data.columns.items() if v.dtype != object}
    if column not in numeric:
        raise ValueError(f"cannot hold out the largest values of {column!r}: it is not the target or a numeric input")
    values = numeric[column]
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) == 1:
        raise ValueError(f"cannot hold out the largest values of {column!r}: it has one value")
    from_each_up = len(values) - np.cumsum(counts)[:-1]  # equal values stay on one side
    cut = distinct[1 + np.argmin(np.abs(from_each_up - test_size * len(values)))]
    test = values >= cut
    train = ~np.isin(labels, labels[test])
    if len(np.unique(labels[train])) < FEWEST_BLOCKS - 1:
        raise ValueError(
            f"too little is left to train on when {column!r} is held out from {cut:g} up, "
            "with every group and repeated input that reaches there"
        )
    return Split(train, test), float(cut)
