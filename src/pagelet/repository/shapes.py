"""The fields of a search's records, by the dotted names that users give them."""

from collections.abc import Iterable, Iterator

from pagelet.wrapper.schema import Field, unknown_field


def named_fields(shape: Field, above: str = "") -> Iterator[tuple[str, Field]]:
    for field in shape.fields:
        yield above + field.name, field
        yield from named_fields(field, f"{above}{field.name}.")


def check_names(names: Iterable[str], *shapes: Field) -> None:
    """Refuse a misspelt field, which would otherwise do nothing in silence."""
    known = {name: None for shape in shapes for name, _ in named_fields(shape)}
    for name in names:
        if name not in known:
            raise unknown_field(name, list(known))


def unshared(old: Field, new: Field) -> list[str]:
    """The fields that were added, dropped or given another type. Those are changes of the wrapper, not of the site."""
    before, after = ({(name, field.type) for name, field in named_fields(shape)} for shape in (old, new))
    return sorted({name for name, _ in before ^ after})
