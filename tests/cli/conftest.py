import numpy as np
import pytest
from typer.testing import CliRunner

from fewterms.cli import app


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command in an empty folder. With `fails`, check that it ends in one line of error, and give that."""
    monkeypatch.chdir(tmp_path)

    def invoke(line, *more, fails=False, stdin=None):
        result = CliRunner().invoke(app, [*line.split(), *map(str, more)], input=stdin, catch_exceptions=False)
        assert (result.exit_code != 0) == fails, result.output
        if not fails:
            return result
        [error] = [line for line in result.stderr.splitlines() if line.startswith("error: ")]
        assert result.stderr.endswith(error + "\n")
        return error

    return invoke


@pytest.fixture
def lab(tmp_path):
    """lab.csv, simulated: y = 3 * a**2 / b with 1% of noise, below a title and the header, so from row 3."""
    rng = np.random.default_rng(0)
    a, b, decoy = rng.uniform(1, 5, (3, 40)).round(2)
    y = 3 * a**2 / b * (1 + 0.01 * rng.normal(size=40))
    rows = [f"s{i},{a[i]},{b[i]},{decoy[i]},{i % 8},{y[i]:.4f}" for i in range(40)]
    path = tmp_path / "lab.csv"
    path.write_text("\n".join(["Trial 7", "sample,a,b,decoy,batch,y", *rows, ""]))
    return path
