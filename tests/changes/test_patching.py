from datetime import date
from decimal import Decimal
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


@pytest.mark.parametrize("count", [0, 1])
def test_a_delta_keeps_types_whether_or_not_the_old_records_show_them(tmp_path, count):
    old = [{"_Id": "a", "price": Decimal("7.20"), "day": None, "zip": "01"}][:count]
    new = [
        {"_Id": "a", "price": Decimal("3.50"), "day": date(2024, 2, 29), "zip": "12"},
        {"_Id": "b", "price": "on request", "bids": [{"sizes": [1, 2], "weight": 0.5, "won": False}]},
    ]
    write_report(diff(old, new), tmp_path / "delta.xml")
    for patched, expected in zip(patch(old, tmp_path / "delta.xml"), new, strict=True):
        assert {name: repr(value) for name, value in patched.items()} == {
            name: repr(value) for name, value in expected.items()
        }
