"""A JSON API of birds, for the tests of JSON, XML and payloads."""

import json

from support.loopback import Reply

KINDS = ["Amsel", "Drossel", "Fink", "Star", "Meise", "Specht", "Reiher"]
PLACES = ["vom Moor", "am Deich", "im Tann", "der Heide", "vom Watt"]
BIRDS = [
    {"name": f"{KINDS[n % 7]} {PLACES[n % 5]}", "ring": f"DE-{7100 + n * 17}", "weight": f"{20 + n * 3}.{n % 9}0"}
    for n in range(23)
]
ROWS = [
    {"nr": 300 + n, "art": {"titel": bird["name"]}, "ring": bird["ring"], "gewicht": bird["weight"]}
    for n, bird in enumerate(BIRDS)
]
SIZE = 5


def answer(data, **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return Reply(json.dumps(data), headers={"Content-Type": "application/json"} | named)


def rows_from(start):
    return ROWS[start : start + SIZE]


def token_after(start):
    return f"k{(start + SIZE) * 7919:x}z" if start + SIZE < len(ROWS) else None


def start_of(token):
    return int(token[1:-1], 16) // 7919 if token else 0


def plain(records):
    return [{name: value for name, value in record.items() if not name.startswith("_")} for record in records]


def whole(wrapper, *sources, **options):
    """The records of a run that must be complete."""
    run = wrapper.crawl(sources, **options)
    records = plain(run)
    assert run.report.complete, run.report.skipped
    return records
