"""Small result pages of cars, and shortcuts for learning from them, for tests of the learner."""

import pagelet

CARS = [
    ("Ford F350", "$36,999", "Boston"),
    ("Jaguar X-Type", "$21,500", "Salem"),
    ("Volvo V70 Estate", "$9,250", "Lowell"),
    ("Saab Aero", "$12,400", "Quincy"),
    ("Mazda Miata", "$7,800", "Newton"),
    ("Honda Civic Hybrid", "$11,100", "Revere"),
    ("Audi Allroad", "$18,750", "Malden"),
]
FIELDS = ("title", "price", "town")


def page(body, head="", url="http://cars.test/search?q=all", encoding="utf-8"):
    frame = (
        f"<!doctype html><html><head><title>Cars</title>{head}</head><body>"
        '<nav><a href="/">Home</a> <a href="/sell">Sell yours</a> <a href="/help">Help</a></nav>'
        f'<main>{body}</main><footer><a href="/about">About us</a></footer></body></html>'
    )
    return pagelet.Page(frame.encode(encoding), url=url, encoding=encoding)


def card(title, price, town, kind="car", extra=""):
    shown = f'<span class="price">{price}</span>' if price else ""
    link = f'<a href="/car/{len(title)}-{town}">{title}</a>'
    return f'<li class="{kind}"><h2>{link}</h2>{shown}<span class="town">{town}</span>{extra}</li>'


def listed(cards, **options):
    return page(f"<ul>{''.join(cards)}</ul>", **options)


def cards(cars=CARS):
    return [card(*car) for car in cars]


def records(cars=CARS):
    return [dict(zip(FIELDS, car, strict=True)) for car in cars]


def learned(shown, *examples):
    return pagelet.learn([(shown, list(examples))])


def column(wrapper, shown, name):
    return [record[name] for record in wrapper.extract(shown)]
