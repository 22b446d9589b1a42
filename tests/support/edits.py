"""Generates two versions of a record set with known changes, for tests and benchmarks of the diff."""

from collections import Counter
from random import Random
from typing import NamedTuple

MODELS = {
    make: [f"{make} {model}" for model in models.split()]
    for make, models in {
        "Alder": "Comet Dune Ember Fjord Glide",
        "Borel": "Haze Ibis Juno Kite",
        "Corvo": "Lark Mesa Nova Onyx Pike Quill",
        "Dayle": "Reef Sable Tern",
    }.items()
}
TRIMS = ["Base", "Sport", "Touring", "Crew Cab", "Estate"]
COLOURS = ["red", "black", "white", "silver", "blue", None]
WORDS = ["clean", "tidy", "serviced", "garaged", "owner", "tyres", "new", "roof", "leather", "heated", "seats", "dent"]
WORDS += ["tow", "bar", "minor", "alloy", "wheels", "quiet"]


class Edits(NamedTuple):
    old: list[dict]
    new: list[dict]
    truth: set[tuple[int | None, int | None]]  # The `_key` of each change's old and new record.

    def score(self, changes):
        """Precision and recall."""
        found = {tuple(side and side["_key"] for side in (change.old, change.new)) for change in changes}
        right = len(found & self.truth)
        return right / (len(found) or 1), right / (len(self.truth) or 1)


def car(rng, number, identified, dealers):
    """The title repeats the make, and the town and phone follow from the dealer, as real fields do."""
    make, dealer = rng.choice(list(MODELS)), rng.randrange(dealers)
    return {
        "title": f"{rng.choice(MODELS[make])} {rng.choice(TRIMS)}",
        "make": make,
        "year": str(rng.randint(1998, 2024)),
        "price": f"${rng.randrange(2_000, 60_000, 100):,}",
        "miles": f"{rng.randrange(200_000):,}",
        "colour": rng.choice(COLOURS),
        "dealer": f"Garage {dealer}",
        "phone": f"555-{dealer * 7919 % 10_000_019:07}",
        "notes": " ".join(rng.sample(WORDS, 5)),
        "vin": f"VN{number * 7919 % 100_000_007:09}" if rng.random() < identified else None,
        "_key": number,
    }


def edits(count, seed, identified=1.0, share=0.05):
    """`share` of the records go, as many come, and twice as many have one to three fields edited."""
    rng = Random(seed)
    dealers = count // 8 + 3
    old = [car(rng, number, identified, dealers) for number in range(1, count + 1)]
    step = max(1, int(count * share))
    shuffled = rng.sample(old, count)
    gone, edited, same = shuffled[:step], shuffled[step : 3 * step], shuffled[3 * step :]
    added = [car(rng, number, identified, dealers) for number in range(count + 1, count + step + 1)]
    new = [*same, *added, *(_edited(rng, record) for record in edited)]
    rng.shuffle(new)
    truth = {(record["_key"], None) for record in gone} | {(None, record["_key"]) for record in added}
    return Edits(old, new, truth | {(record["_key"], record["_key"]) for record in edited})


def _edited(rng, record):
    changed = dict(record)
    for name in rng.sample(["price", "miles", "colour", "notes", "title"], rng.choice([1, 1, 1, 2, 2, 3])):
        while changed[name] == record[name]:
            changed[name] = car(rng, 0, 0, 1)[name]
    return changed


def content(value):
    """A value with order, blanks and `_` entries taken out, for comparing results as unordered trees."""
    if isinstance(value, dict):
        filled = ((name, content(inner)) for name, inner in value.items() if not name.startswith("_"))
        return frozenset((name, inner) for name, inner in filled if inner)
    return frozenset(Counter(map(content, value)).items()) if isinstance(value, list) else value
