"""Pathological HTML of any size, and rules of every kind, for checking that extraction scales."""

from functools import cache

from pagelet.wrapper.catalog import Catalog, Element, List
from pagelet.wrapper.extraction import Extractor

PAGES = {
    "deep nesting": lambda n: "<div class=x>" * n + "a" + "</div>" * n,
    "never closed": lambda n: "<div class=x><b><span>a" * n,
    "unclosed items": lambda n: "<ul>" + "<li class=x><p>Price: 1" * n,
    "unclosed cells": lambda n: "<table>" + "<tr><td class=x>a<td>b" * n,
    "nested tables": lambda n: "<table><tr><td class=x>" * n,
    "tables in a row": lambda n: "<table><tbody><tr><td class=x>" + "<table></table>" * n,
    "closed holder": lambda n: "<div>" + "<p>a" * n + "</div>" + "Price: " * n,
    "stray end tags": lambda n: "<div class=x>" + "<b></i></p></span>" * n,
    "many names": lambda n: "<div class=x>" + "".join(f"<t{number} class=x><i></t{number}>" for number in range(n)),
    "unfinished tags": lambda n: "<div class=x " * n,
    "open quotes": lambda n: '<div class="x><a href=' * n,
    "markup in a value": lambda n: '<p title="' + "<div class=x>Price:<b>" * n + '">',
    "quotes in text": lambda n: "<div class=x>" + "<b>a=\" Price: b='</b>" * n,
    "many attributes": lambda n: "<div " + "x=x class=y " * n + ">",
    "huge attribute": lambda n: '<div class="' + "x Price: " * n + '">a</div>',
    "unclosed comments": lambda n: "<div class=x>" + "<!-- <div class=x>Price:" * n,
    "comments between": lambda n: "<div class=x>" + "Price: <!-- <b> -->" * n,
    "unclosed scripts": lambda n: "<script><div class=x>" * n,
    "openers in scripts": lambda n: "<script>'<!--<style>'</script><div class=x>Price:</div>" * n,
    "look-alike openers": lambda n: "<text><div class=x>Price:</div>" * n,
    "nested templates": lambda n: "<template>" * n + "<div class=x>" * n + "</template>" * n,
    "landmarks alone": lambda n: "<div class=x>" + "Price: x " * n,
    "white space": lambda n: "<div class=x>Price:" + " \n&nbsp;" * n + "x " * n,
    "brackets": lambda n: "<div class=x>" + "<<<<>>&&#" * n,
    "bases": lambda n: "<base target=x>" * n + "<a href=a>",
    "digits": lambda n: "<div class=x>" + "12345678" * n,
    "deep JSON": lambda n: "<script>" + "[[[[" * n + "</script>",
}
RULES = [
    'SkipTo(<div class~="x">) Inside',
    'SkipTo(<* class="x">) Inside SkipTo(<b>) Inside',
    "SkipTo(<div>) Inside SkipTo(<span>) Inside StopAt(<i>)",
    'SkipTo(^"Price:" </b> Markup <u>) Inside',
    'BackTo("Price:" <b>) StopAtLast(</b>)',
    'Around("Price:", li) Having(<u>)',
    'Around("Price:", div) Having(<u>)',
    'Each(<* class="x">) Having(<u>)',
    "SkipTo(<tbody>) Inside",
    "Each(<td>) Having(<u>)",
    "Each(<tr>) Child(<td>, -1) Having(<u>)",
    "SkipTo(<div>) Inside Child(<*>, -1)",
    "EachFrom(<div>) Having(<u>)",
    "Without(<b>)",
    'SkipTo(Number "kg") Inside(p)',
    'Text Take(Number "kg")',
    "SkipTo(<a>) Attribute(href) Link",
    'SkipTo(<script>) Inside Json("a")',
]


@cache
def _extractors():
    fields = tuple(Element(name=rule, rules=(rule,)) for rule in RULES)
    items = List(name="item", rules=('Each(<* class~="x">)',), children=fields)
    return Extractor(Catalog(children=fields)), Extractor(Catalog(records="item", children=(items,)))


def extract(page):
    """Each rule runs on the whole page, and in each item of a list."""
    return [record for extractor in _extractors() for record in extractor.extract(page)]
