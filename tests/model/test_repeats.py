import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from fewterms.model.repeats import distinct_rows


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from([0.0, -0.0, 1.5, 2.0]), st.sampled_from("abc")), max_size=12))
def test_rows_are_numbered_as_a_dictionary_numbers_them(rows):
    columns = {"x": np.array([x for x, _ in rows]), "c": np.array([c for _, c in rows], dtype=object)}
    distinct = list(dict.fromkeys(rows))
    first, codes = distinct_rows(columns, len(rows))
    assert (first.tolist(), codes.tolist()) == (list(map(rows.index, distinct)), list(map(distinct.index, rows)))
