import numpy as np
import pytest
from judge import Law
from laws import main, noisy_table

EQUATIONS = """name,output,formula,n_vars,variables,lows,highs
feynman_I_1,F,m*a**2/pi,2,m;a,1.0;1.0,5.0;5.0
feynman_I_12,y,a*sin(b),2,a;b,1.0;1.0,5.0;5.0
"""


def test_noise_is_a_share_of_the_targets_root_mean_square():
    X, y = noisy_table(Law("offset", "100 + x", {"x": (0, 1)}), 0.1, seed=0)
    assert len(y) == 2000
    assert np.std(y - 100 - X.x) == pytest.approx(10.05, rel=0.05)


def test_a_power_law_is_counted_and_a_sine_is_listed_as_missed(tmp_path, capsys):
    (tmp_path / "feynman.csv").write_text(EQUATIONS)
    main([str(tmp_path), "--noise", "0.01", "--misses", "--effort", "0.3"])
    printed = capsys.readouterr().out
    assert "can express 1 of these 2" in printed
    assert "- I_12 at 1%: `a*sin(b)`" in printed
    assert "| 1% | 1 of 2 | 50.0% |" in printed
