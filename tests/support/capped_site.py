"""A catalogue of plants whose search shows only its first results."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, timedelta
from html import escape
from random import Random
from urllib.parse import urlencode

ZONES = ["Küste", "Marsch", "Heide", "Alpen", "Börde"]
FORMS = ["Baum", "Strauch", "Staude", "Farn"]
FIELDS = ("code", "name", "zone", "form", "price", "sown", "note")


def plants(count, seed=1, letters="abdeiklmnorstu"):
    rng = Random(seed)
    words = ["".join(rng.choices(letters, k=6)) for _ in range(count // 3)]
    return [
        {
            "code": f"P-{10_000 + number * 7919 % 899_981}",
            "name": "".join(rng.choices(letters, k=8)).title(),
            "zone": rng.choice(ZONES),
            "form": rng.choice(FORMS),
            "price": f"{rng.lognormvariate(5, 0.6):.2f} €".replace(".", ","),
            "sown": f"{date(2024, 12, 31) - timedelta(int(rng.expovariate(1 / 150))):%d.%m.%Y}",
            "note": " ".join(rng.choices(words, k=5)),
        }
        for number in range(count)
    ]


def price_of(plant):
    return float(plant["price"][:-2].replace(",", "."))


def iso(day):
    return "-".join(day.split(".")[::-1])


def select(name, options, blank="egal"):
    choices = "".join(f"<option>{option}</option>" for option in options)
    return f"<select name={name}>{f'<option value>{blank}</option>' if blank else ''}{choices}</select>"


def box(name, kind="text"):
    return f"<input name={name} type={kind}>"


@dataclass
class CappedSite:
    """`tests` has, for each control that filters, whether a plant matches a value."""

    plants: list
    controls: str
    tests: dict
    status: Callable[[int], str] = "Treffer: {}".format
    cap: int = 30
    size: int = 10
    method: str = "get"
    refuses: bool = False  # It shows nothing if there are too many.
    order: Callable = field(default=lambda found, values: found)
    has_details: bool = False

    def found(self, values):
        tests = [(test, values[name]) for name, test in self.tests.items() if values.get(name)]
        return self.order([plant for plant in self.plants if all(test(plant, text) for test, text in tests)], values)

    def __call__(self, ask):
        body = f"<form action=/suche method={self.method}>{self.controls}<button>Los</button></form>"
        if ask.path == "/suche":
            body += self._results(ask.values)
        elif ask.path.startswith("/pflanze/"):
            [plant] = (plant for plant in self.plants if plant["code"] == ask.path[9:])
            body = f"<h2>{plant['name']}</h2><dl><dt>Hinweis</dt><dd>{plant['note']}</dd></dl>"
        elif ask.path != "/":
            return None
        return f"<!doctype html><html lang=de><title>Gärtnerei</title><body><h1>Gärtnerei</h1>{body}</body></html>"

    def _results(self, values):
        found, number = self.found(values), int(values.get("seite", 1))
        if not found:
            return "<p>Leider passt hierzu keine Pflanze.</p>"
        if self.refuses and len(found) > self.cap:
            return "<p>Bitte grenzen Sie die Auswahl weiter ein.</p>"
        shown = found[: self.cap]
        items = "".join(self._item(plant, values) for plant in shown[(number - 1) * self.size :][: self.size])
        onward = f'<a href="/suche?{escape(urlencode(values | {"seite": number + 1}))}">Weiter</a>'
        return (
            f"<p>{self.status(len(found))}</p><ul>{items}</ul><nav>{onward * (number * self.size < len(shown))}</nav>"
        )

    def _item(self, plant, values):
        spans = " ".join(
            f"<span class={name}>{plant[name]}</span>" for name in FIELDS[: -1 if self.has_details else None]
        )
        link = f'<a href="/pflanze/{plant["code"]}?{escape(urlencode({"von": urlencode(values)}))}">mehr</a>'
        return f"<li class=plant>{spans} {link * self.has_details}</li>"
