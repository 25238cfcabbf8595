import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest

from fewterms.search import checkpoint
from fewterms.search.island import Island

SLACK = 1.0  # on the criterion, which is worked out afresh for the formulas that a search resumes with
KILLED = """
import os, sys, numpy as np, fewterms as ft
from fewterms.search import run

run.ROUND, run.MOST_ISLANDS, replace = 0.1, 1, os.replace

def killed_in_the_third_save(source, target, saves=[]):
    saves += [target] * str(target).endswith("state")
    if len(saves) == 3:
        os.kill(os.getpid(), 9)
    replace(source, target)

os.replace = killed_in_the_third_save
table = np.load(sys.argv[1])
ft.FormulaRegressor(effort=9, loss="squared", random_state=0, checkpoint=sys.argv[2]).fit(table[:, 1:], table[:, 0])
"""


def saved(path):
    with np.load(path) as arrays:
        return checkpoint.load(path, str(arrays["fingerprint"]))


def criterion(fitted):
    return fitted._progress.state.candidates[0].criterion


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_killed_search_resumes_no_worse_than_it_was(make, rugged, tmp_path):
    (X, y), path = rugged, tmp_path / "state"
    np.save(tmp_path / "table.npy", np.column_stack([y, X]))
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path / "table.npy", path], check=False).returncode == -9
    state = saved(path).state
    as_it_was = make.search(effort=state.effort, checkpoint=path).fit(X.to_numpy(), y)
    resumed = make.search(effort=state.effort + 0.1, checkpoint=path).fit(X.to_numpy(), y)
    assert as_it_was.model_.n_parameters > 5
    assert criterion(resumed) <= criterion(as_it_was) + SLACK
    assert saved(path).state.effort == pytest.approx(state.effort + 0.1)


def test_a_finished_search_is_not_run_again_and_is_no_worse(make, rugged, tmp_path, monkeypatch):
    searches = [make.search(checkpoint=tmp_path / str(seed), random_state=seed) for seed in range(6)]
    before = [criterion(search.fit(*rugged)) for search in searches]
    monkeypatch.delattr(Island, "evolve")
    after = [criterion(search.fit(*rugged)) for search in searches]
    assert np.max(np.subtract(after, before)) < SLACK


def test_ctrl_c_in_the_first_round_leaves_its_finds_in_the_checkpoint(make, rugged, tmp_path, monkeypatch):
    evolve = Island.evolve

    def pressed(*arguments):
        evolve(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(Island, "evolve", pressed)
    search = make.search(checkpoint=tmp_path / "state")
    with pytest.raises(KeyboardInterrupt):
        search.fit(*rugged)
    state = saved(tmp_path / "state").state
    assert (state.effort, state.candidates[0].size) == (0, search.model_.n_parameters)


def test_a_warm_start_goes_on_from_what_was_found(make, rugged):
    search = make.search(effort=0.1, warm_start=True)
    criteria = [criterion(search.fit(*rugged)) for _ in range(4)]
    assert (np.diff(criteria) < SLACK).all()
    assert criteria[-1] < criteria[0]


@pytest.mark.parametrize("change", ["cell", "target", "weights", "groups", "name"])
def test_a_checkpoint_of_other_data_is_refused_and_left_as_it_is(make, rugged, tmp_path, change):
    (X, y), path, last = rugged, tmp_path / "state", np.arange(len(rugged[1])) == 119
    search = make.search(effort=0.01, checkpoint=path).fit(X, y)
    other = {
        "cell": {"X": X.assign(a=X.a + 1e-9 * last)},
        "target": {"y": y + 1e-9 * last},
        "weights": {"sample_weight": 1 + last},
        "groups": {"groups": last},
        "name": {"X": X.rename(columns={"a": "z"})},
    }
    before = path.read_bytes()
    with pytest.raises(ValueError, match="from other data"):
        search.fit(**{"X": X, "y": y} | other[change])
    assert path.read_bytes() == before


def test_a_damaged_file_is_refused_unless_all_that_it_holds_is_whole(make, rugged, tmp_path):
    path, rng = tmp_path / "state", np.random.default_rng(0)
    make.search(effort=0.01, checkpoint=path).fit(*rugged)
    good, whole = saved(path), path.read_bytes()
    for short in (b"", b"a,b\n1,2\n", whole[: len(whole) // 2], whole[:-1]):
        path.write_bytes(short)
        with pytest.raises(ValueError, match="not a fewterms checkpoint"):
            checkpoint.load(path, good.fingerprint)
    for place in [*range(len(whole) - 140, len(whole)), *rng.integers(2500, size=200)]:  # the index, and the headers
        path.write_bytes(whole[:place] + bytes([whole[place] ^ rng.choice([1, 8, 64, 255])]) + whole[place + 1 :])
        with suppress(ValueError):
            found = checkpoint.load(path, good.fingerprint)
            assert found[:3] == good[:3]
            for one, other in zip(found.state.candidates, good.state.candidates, strict=True):
                assert (one.head, one.slots.tolist()) == (other.head, other.slots.tolist())
