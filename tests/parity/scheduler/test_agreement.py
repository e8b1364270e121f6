"""A quick part of the comparison that `python -m tests.parity.scheduler` makes in full."""

import pytest

from tests.parity.scheduler.agreement import Agreement, differences


@pytest.mark.real
def test_generated_clusters_get_the_same_answers():
    agreement = Agreement()
    for seed in (1, 2, 3):
        agreement.add_world(seed, probe_count=60)
    assert not agreement.differences, str(agreement)
    assert agreement.shortfalls(at_least=1) == []


ANSWER = {
    "feasible": ["a", "b"],
    "message": "0/3 nodes are available: 1 Insufficient cpu, 2 would fit.",
    "victims": {"c": [0, "web"]},
    "scores": {"a": {"ImageLocality": 2}, "b": {"ImageLocality": 1}},
    "chosen": "a",
}


@pytest.mark.parametrize(
    "change",
    [
        {"feasible": ["a"]},
        {"message": "0/3 nodes are available: 1 Insufficient memory, 2 would fit."},
        {"victims": {"c": [1, "web"]}},
        {"scores": {"a": {"ImageLocality": 2}, "b": {}}},
        {"chosen": "b"},
    ],
    ids=lambda change: next(iter(change)),
)
def test_each_kind_of_difference_is_noticed(change):
    assert (len(list(differences(ANSWER, ANSWER))), len(list(differences(ANSWER, ANSWER | change)))) == (0, 1)
