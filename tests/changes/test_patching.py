from random import Random

import pytest
from support.edits import content

from pagelet import diff, patch
from pagelet.changes.patch import DeltaError
from pagelet.formats.reports import write_report

TEXTS = ["red", "blue & <green>", "a longer text", "a longer text, edited", "5", "霧\n\t", "*", "]]>"]


def random_item(rng, depth=0):
    item = {name: rng.choice([None, *TEXTS]) for name in ("a", "b b", "c")}
    item["tags"] = rng.choices(TEXTS, k=rng.randint(0, 3))
    item["parts"] = [random_item(rng, depth + 1) for _ in range(rng.randint(0, 2 - depth))]
    return item | {"_Id": rng.choice([None, None, *"123456"]), "_F_1": rng.choice("**xy")}


def mutated(rng, items, depth=0):
    result = [random_item(rng, depth) for _ in range(rng.random() < 0.3)]
    for item in items:
        if rng.random() < 0.85:
            name = rng.choice(["a", "b b", "tags", "_F_1"])
            result.append(
                item | {name: random_item(rng, 2)[name], "parts": mutated(rng, item["parts"], min(2, depth + 1))}
            )
    return rng.sample(result, len(result))


def test_a_delta_turns_old_into_new(tmp_path):
    updates = 0
    for seed in range(150):
        rng = Random(seed)
        old = [random_item(rng) for _ in range(rng.randint(0, 8))]
        new = mutated(rng, old)
        found = diff(old, new)
        write_report(found, tmp_path / "delta.xml")
        assert content(patch(old, found)) == content(new)
        assert content(patch(old, tmp_path / "delta.xml")) == content(new)
        updates += found.counts["update"]
    assert updates > 200


@pytest.mark.parametrize("other", [[], [{"name": "Stranger", "price": "9"}]])
@pytest.mark.parametrize("new", [[], [{"name": "Widget", "price": "2"}]])
def test_a_delta_is_refused_for_other_records(other, new):
    with pytest.raises(DeltaError):
        patch(other, diff([{"name": "Widget", "price": "1"}], new))
