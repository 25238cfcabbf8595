import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewterms.compare.splits import design
from fewterms.model.data import gather


def cut(x, groups=None, split="random", repeats=10):
    data = gather({"x": x}, np.arange(len(x)), groups=groups)
    return design(data, split, repeats, 0.2, np.random.default_rng(0))


def apart(values, splits):
    return all(set(np.array(values)[train]).isdisjoint(np.array(values)[test]) for train, test in splits)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.integers(0, 12), max_size=40), st.sampled_from(["random", "fixed"]))
def test_repeated_inputs_never_stand_on_both_sides(more, split):
    x = [0.0, -0.0, 1, 2, *more]
    splits = cut(x, split=split).splits
    assert apart(x, splits)
    assert all((train ^ test).all() and train.any() and test.any() for train, test in splits)


def test_every_row_is_tested_equally_often():
    plan = cut(np.arange(50))
    assert (sum(test.astype(int) for _, test in plan.splits) == 2).all()
    assert plan.test_to_train == 0.25


def test_few_groups_give_each_split_once():
    groups = np.repeat(list("abcd"), 10)
    splits = cut(np.arange(40), groups).splits
    assert sorted("".join(set(groups[test])) for _, test in splits) == list("abcd")


def test_groups_that_share_an_input_are_held_out_together():
    x, groups = np.r_[np.arange(39), 0], np.arange(40) // 4
    splits = cut(x, groups).splits
    assert apart(x, splits)
    assert apart(groups, splits)


def test_batches_of_one_design_are_still_held_out_one_by_one():
    groups = np.repeat(np.arange(5), 8)
    plan = cut(np.tile(np.arange(8), 5), groups)
    assert len(plan.splits) == 5
    assert apart(groups, plan.splits)
    assert "new groups, not new inputs" in plan.description


def test_the_largest_values_are_held_out_with_their_ties():
    x = np.array([1, 2, 3, 4, 5, 6, 7, 8, 8, 9])
    plan = cut(x, split="largest:x")
    assert plan.test_to_train is None
    assert all(x[test].tolist() == [8, 8, 9] and x[train].max() == 7 for train, test in plan.splits)


def test_a_group_that_reaches_the_largest_values_is_not_trained_on():
    train, test = cut(np.arange(10), [0, 1, 2, 3, 4, 5, 6, 7, 0, 8], "largest:x").splits[0]
    assert (np.flatnonzero(train).tolist(), np.flatnonzero(test).tolist()) == ([1, 2, 3, 4, 5, 6, 7], [8, 9])


@pytest.mark.parametrize(
    ("x", "groups", "split", "message"),
    [
        ([1, 2, 1, 2], None, "random", "at least 3 sets of rows with the same inputs"),
        ([1, 2, 3, 4], [0, 0, 1, 1], "random", "at least 3 groups, and the table has 2"),
        ([1, 2, 3, 4], None, "largest", "split must be"),
        ([1, 2, 3, 4], None, "largest:z", "'z': it is not the target or a numeric input"),
        ([1, 2] * 3, [0, 0, 1, 1, 2, 2], "largest:x", "too little is left"),
    ],
)
def test_a_split_that_cannot_be_made_is_refused(x, groups, split, message):
    with pytest.raises(ValueError, match=message):
        cut(x, groups, split)
