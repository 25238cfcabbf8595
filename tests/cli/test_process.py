"""What only a real process shows: imports, pipes and signals."""

import signal
import subprocess
import sys
import time

import pytest

import fewterms as ft

FEWTERMS = [sys.executable, "-m", "fewterms"]


def imported(*args):
    result = subprocess.run([sys.executable, "-X", "importtime", *FEWTERMS[1:], *args], capture_output=True, check=True)
    return {line.rpartition("|")[2].strip() for line in result.stderr.decode().splitlines()}


@pytest.mark.parametrize("line", ["--help", "fit --help"])
def test_help_imports_nothing_heavy(line):
    names = imported(*line.split())
    assert "typer" in names
    assert names.isdisjoint({"numpy", "pandas", "scipy", "sympy", "matplotlib"})


@pytest.mark.parametrize("line", ["predict m.json lab.csv --interval 0.9", "show m.json", "export m.json --to c"])
def test_a_saved_model_needs_neither_numba_nor_scikit_learn(run, lab, line):
    run("fit lab.csv --target y --form k*a**p/b --out m.json")
    assert imported(*line.split()).isdisjoint({"numba", "sklearn"})


def test_a_reader_that_goes_away_causes_no_traceback(run, lab):
    run("fit lab.csv --target y --form k*a**p/b --out m.json")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*FEWTERMS, "predict", "m.json", "-"], **pipes) as process:
        process.stdin.write(b"a,b\n" + b"2.5,3\n" * 20_000)
        process.stdin.close()
        assert process.stdout.readline().startswith(b"a,b,y_predicted")
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_keeps_the_best_so_far(lab, tmp_path):
    line = "fit lab.csv --target y --effort 100000 --loss squared --jobs 1 --checkpoint state --out m.json"
    with subprocess.Popen(
        [*FEWTERMS, *line.split()],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits it ignored
    ) as process:
        try:
            while not (tmp_path / "state").exists() and process.poll() is None:  # the search is under way
                time.sleep(0.05)
            time.sleep(0.2)
            process.send_signal(signal.SIGINT)
            printed, _ = process.communicate(timeout=300)
        finally:
            process.kill()
    assert process.returncode == 0
    assert "Stopped by Ctrl-C" in printed
    assert f"\ny = {ft.load(tmp_path / 'm.json')}\n" in printed
