"""The same seed gives the same formulas, wherever and beside whatever the search runs."""

import multiprocessing
import signal
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

from fewterms.search import run, workshop
from fewterms.search.island import Island

EFFORT = 0.3


@pytest.fixture
def islands(monkeypatch):
    """Rounds so short that a small effort has several islands. Gives those that have begun to evolve."""
    begun, evolve = set(), Island.evolve
    monkeypatch.setattr(run, "ROUND", EFFORT / 5)
    monkeypatch.setattr(Island, "evolve", lambda self, *rest: (begun.add(self), evolve(self, *rest)))
    return begun


@pytest.fixture(scope="module")
def alone(make, rugged):
    return make.numbers(make.search(effort=0.1).fit(*rugged))


@pytest.mark.parametrize("threads", [2, 5])
def test_threads_over_candidates_change_nothing(make, rugged, alone, monkeypatch, threads):
    monkeypatch.setattr(workshop, "WORTH_A_THREAD", 1)
    assert make.numbers(make.search(effort=0.1, n_jobs=threads).fit(*rugged)) == alone


def test_another_seed_is_another_search(make, rugged, alone):
    assert make.numbers(make.search(effort=0.1, random_state=1).fit(*rugged)) != alone


@pytest.mark.parametrize("groups", [None, list(range(20)) * 6], ids=["rows", "groups"])
def test_threads_over_islands_change_nothing(make, rugged, islands, monkeypatch, groups):
    monkeypatch.setattr(workshop, "WORTH_A_THREAD", 1)
    one, many = (make.search(effort=EFFORT, n_jobs=threads).fit(*rugged, groups=groups) for threads in (1, 7))
    assert len(islands) > 4
    assert make.numbers(one) == make.numbers(many)


def test_fits_in_several_threads_do_not_disturb_each_other(make, rugged, alone):
    with ThreadPoolExecutor(3) as pool:
        fits = [pool.submit(make.search(effort=0.1, n_jobs=2).fit, *rugged) for _ in range(3)]
    assert [make.numbers(fit.result()) for fit in fits] == [alone] * 3


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
def test_a_fit_in_another_process_is_the_same(make, rugged, alone, method):
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        assert make.numbers(pool.submit(make.search(effort=0.1, n_jobs=2).fit, *rugged).result()) == alone


@pytest.mark.skipif(sys.platform == "win32", reason="needs pthread_kill")
@pytest.mark.parametrize("threads", [1, 3])
def test_ctrl_c_among_islands_keeps_what_they_had_found(make, rugged, monkeypatch, threads):
    usual, pressed = Island._breed, threading.Lock()

    def breed(self, *rest):
        if self.archive.best.size > 8 and pressed.acquire(blocking=False):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return usual(self, *rest)

    monkeypatch.setattr(Island, "_breed", breed)
    search, handler = make.search(effort=100, n_jobs=threads), signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            search.fit(*rugged)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert search.stopped_ == "interrupt"
    assert search.model_.n_parameters > 4
