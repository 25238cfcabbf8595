"""Section 4.4: each evaluation splits the rows afresh and yields two errors, by which networks are ranked."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewterms.arrays import Floats
from fewterms.classic.rbf.basis import Basis
from fewterms.classic.rbf.chromosomes import Population
from fewterms.classic.rbf.network import SMALLEST_SINGULAR_VALUE, activations, gcv, output_weights
from fewterms.classic.rbf.solves import solve_all
from fewterms.classic.rbf.space import Space

BATCH_VALUES = 1 << 18  # activations computed at once: they stay in the processor's cache


class Scores(NamedTuple):
    """The errors of each chromosome, with the weights that its training rows gave it."""

    gcv: Floats  # equation 15
    validation: Floats  # equation 16
    overall: Floats  # the sum of squared errors on the training and validation rows together


def split(rng: np.random.Generator, groups: NDArray[np.intp], fraction: float, count: int) -> NDArray[np.bool_]:
    """This many masks of validation rows. Each holds whole groups: at least one, but never all."""
    labels = int(groups.max()) + 1
    held = min(max(1, round(fraction * labels)), labels - 1)
    keys = rng.random((count, labels))
    return (keys < np.partition(keys, held, axis=1)[:, held, None]).take(groups, axis=1)


def evaluate(
    rng: np.random.Generator,
    population: Population,
    basis: Basis,
    space: Space,
    groups: NDArray[np.intp],
    fraction: float,
) -> Scores:
    """Score each chromosome on a split of its own."""
    size = max(1, BATCH_VALUES // (len(space.y) * population.present.shape[1]))
    batches = (population.take(slice(start, start + size)) for start in range(0, len(population.widths), size))
    scores = [score(batch, split(rng, groups, fraction, len(batch.widths)), basis, space) for batch in batches]
    return Scores(*np.hstack(scores))


def score(population: Population, held: NDArray[np.bool_], basis: Basis, space: Space) -> Scores:
    """Score each chromosome with its row of `held` as the validation set."""
    sizes = population.present.sum(axis=1)
    units = activations(basis, population.centres[population.present], population.widths.repeat(sizes), space.points)
    training = 1.0 - held
    squares = (_fitted(units, sizes, space.y, training * np.sqrt(space.weights)) - space.y) ** 2
    sse, validation = (squares * training) @ space.weights, (squares * held) @ space.weights
    return Scores(gcv(sse, training.sum(axis=1), sizes + 1), validation, sse + validation)


def _fitted(units: Floats, sizes: NDArray[np.intp], y: Floats, roots: Floats) -> Floats:
    """Each network's values under the pseudo-inverse's weights, which QR gives unless a singular value is cut."""
    starts, fitted, columns = np.concatenate([[0], sizes.cumsum()]), np.empty(roots.shape), sizes.max() + 2
    conditions = solve_all(units, starts, y, roots, fitted, np.empty((columns, len(y) + columns)))
    for n in np.flatnonzero(~(conditions < 1 / SMALLEST_SINGULAR_VALUE)):
        own = units[starts[n] : starts[n + 1]]
        weights = output_weights(own, y, roots[n] ** 2)
        fitted[n] = weights[0] + weights[1:] @ own
    return fitted


def pareto_ranks(first: Floats, second: Floats) -> NDArray[np.intp]:
    """One plus the number of others that are no worse in both errors and better in one (Fonseca and Fleming)."""
    no_worse = (first[:, None] <= first) & (second[:, None] <= second)
    return 1 + (no_worse > no_worse.T).sum(axis=0)
