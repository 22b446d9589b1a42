"""The demo site's invented cars, and how they change from day to day."""

from dataclasses import dataclass, replace
from random import Random
from typing import Any, NamedTuple

MODELS = {
    "Ford": {
        "F350": "truck",
        "Ranger": "truck",
        "Expedition": "wagon",
        "Explorer": "wagon",
        "Focus": "saloon",
        "Mustang": "saloon",
    },
    "Acura": {"MDX": "wagon", "RSX": "saloon", "TL": "saloon"},
    "Citroën": {"C5": "saloon", "Xsara": "wagon"},
    "Jaguar": {"S-Type": "saloon", "X-Type": "wagon", "XJ8": "saloon"},
    "Toyota": {"Camry": "saloon", "RAV4": "wagon", "Tacoma": "truck"},
}
PAINTS = {
    "Red": "#c0392b",
    "Navy": "#27447a",
    "Silver": "#aab2bb",
    "Black": "#2b2f36",
    "Green": "#2e7256",
    "Gold": "#cfa544",
}
_MAKE_SHARES = (5, 2, 1, 2, 3)
_SELLERS = ("Birch & Sons", "Harbor Auto", "Muñoz Motors", "O'Dell's Garage", "Private seller", "Route 9 Cars")
_ENGINES = ("2.0L 4-cylinder", "2.4L 4-cylinder", "3.0L V6", "4.6L V8")
_FEATURES = ("Air conditioning", "Alloy wheels", "CD player", "Cruise control", "Heated seats", "Sunroof", "Tow hitch")
_REMARKS = (
    "One owner from new, with every service stamped in the book.",
    "New tires and brakes were fitted this spring.",
    "It has been kept in a garage and never smoked in.",
    "A small dent in the rear door is reflected in the price.",
    "It starts first time, even in January.",
    "Most of its miles were gentle ones on the highway.",
    "The timing belt and water pump have just been replaced.",
    "Both keys and the original manuals come with it.",
)
_VIN_CHARACTERS = "ABCDEFGHJKLMNPRSTUVWXYZ0123456789"


@dataclass(frozen=True)
class Car:
    number: int
    year: int
    make: str
    model: str
    price: int | None
    mileage: int
    color: str
    seller: str
    vin: str | None
    engine: str
    features: tuple[str, ...]
    description: str

    @property
    def title(self) -> str:
        return f"{self.year} {self.make} {self.model}"

    @property
    def path(self) -> str:
        return f"/cars/{self.number}"

    def shown(self) -> dict[str, Any]:
        """Its values as a reader sees them. `vin` and those after it are only on the detail page."""
        return {
            "title": self.title,
            "price": None if self.price is None else f"${self.price:,}",
            "mileage": f"{self.mileage:,}",
            "color": self.color,
            "seller": self.seller,
            "vin": self.vin,
            "engine": self.engine,
            "features": list(self.features),
            "description": self.description,
        }


class Turnover(NamedTuple):
    """What one day changed."""

    arrived: list[Car]
    sold: list[Car]
    reduced: list[Car]  # With their new prices.


def invent_car(number: int) -> Car:
    rng = Random(number)
    make = rng.choices(list(MODELS), _MAKE_SHARES)[0]
    year = rng.randint(1996, 2004)
    return Car(
        number=number,
        year=year,
        make=make,
        model=rng.choice(list(MODELS[make])),
        price=None if number % 11 == 7 else (year - 1994) * 2000 + rng.randrange(90) * 100 - 5,
        mileage=(2005 - year) * 9000 + rng.randrange(20000),
        color=rng.choice(list(PAINTS)),
        seller=rng.choice(_SELLERS),
        vin=None if number % 9 == 4 else f"{rng.randint(1, 5)}{make[0]}{''.join(rng.choices(_VIN_CHARACTERS, k=8))}",
        engine=rng.choice(_ENGINES),
        features=tuple(sorted(rng.sample(_FEATURES, rng.randint(0, 5)))),
        description=" ".join(rng.sample(_REMARKS, 3)),
    )


# The docs use these two as examples, so they come first and never change.
EXAMPLES = (
    replace(
        invent_car(1),
        year=2002,
        make="Ford",
        model="F350",
        price=36999,
        mileage=22361,
        color="Red",
        vin="1FTWW33F62",
        seller="Harbor Auto",
        engine="4.6L V8",
        features=("Cruise control", "Tow hitch"),
    ),
    replace(
        invent_car(2),
        year=2001,
        make="Ford",
        model="Mustang",
        price=14500,
        mileage=41870,
        color="Navy",
        vin="1FAFP42X51",
        seller="Birch & Sons",
        engine="3.0L V6",
        features=("Alloy wheels", "CD player", "Sunroof"),
    ),
)


def invent_inventory(count: int) -> list[Car]:
    return [*EXAMPLES, *map(invent_car, range(len(EXAMPLES) + 1, count + 1))][:count]


def simulate_day(cars: list[Car], day: int) -> tuple[list[Car], Turnover]:
    """The inventory a day later. For each make, one car arrives, one is sold and two are reduced in price."""
    rng = Random(day)
    turnover = Turnover([], [], [])
    after = list(cars)
    for index, make in enumerate(MODELS):
        for_sale = [car for car in cars if car.make == make and car.price and car.vin and car not in EXAMPLES]
        chosen = rng.sample(for_sale, min(3, len(for_sale)))
        for car in chosen[:1]:
            after.remove(car)
            turnover.sold.append(car)
        for car in chosen[1:]:
            turnover.reduced.append(replace(car, price=(car.price or 0) * 95 // 10000 * 100 + 95))
            after[after.index(car)] = turnover.reduced[-1]
        newcomers = map(invent_car, range(day * 1_000_000 + index * 1000, (day + 1) * 1_000_000))
        turnover.arrived.append(next(car for car in newcomers if car.make == make and car.price and car.vin))
        after.insert(len(EXAMPLES), turnover.arrived[-1])
    return after, turnover
