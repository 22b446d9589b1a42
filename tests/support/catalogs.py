"""Builders of catalogs without rules, and of result files, for tests of the writers and the diff."""

from pagelet import formats
from pagelet.wrapper.catalog import Catalog, Element, List
from pagelet.wrapper.key_assignment import mark_keys
from pagelet.wrapper.output_schema import schema_of
from pagelet.wrapper.type_conversion import Conversion


def element(name, type=None, **more):
    return Element(name=name, rules=(), conversion=type and Conversion(type=type), **more)


def items(name, *children):
    return List(
        name=name, rules=(), children=tuple(element(node) if isinstance(node, str) else node for node in children)
    )


def catalog(*children, **keys):
    return mark_keys(Catalog(name="cars", records="car", children=(items("car", *children),)), **keys)


def saved(path, catalog, records, partial=()):
    with formats.writer(path, None, schema_of(catalog)) as writer:
        writer.write(records)
        writer.finish(partial)
    return path
