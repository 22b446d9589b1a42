"""An HTTP request, and the parameters in its query and in a JSON or form body."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, quote, unquote_plus, urldefrag, urlsplit

_INTEGER = re.compile(r"-?(?:0|[1-9][0-9]{0,17})")


class Request(NamedTuple):
    """A parameter inside JSON is named by its path, as in `variables.after` or `requests.0.page`."""

    url: str
    method: str = "GET"
    body: bytes | None = None
    content_type: str | None = None
    headers: tuple[tuple[str, str], ...] = ()  # They are sent only to the URL's own host.

    def parameters(self) -> dict[str, str]:
        """Those of the query and then those of the body. JSON's null is the empty string."""
        pairs = parse_qsl(urlsplit(self.url).query, keep_blank_values=True)
        if (body := _json(self.body or b"")) is not None:
            pairs += _leaves(body, "")
        elif self.body:
            pairs += parse_qsl(self.body.decode(errors="replace"), keep_blank_values=True)
        found: dict[str, str] = {}
        for name, value in pairs:  # A GraphQL query's variables are JSON, in a GET too.
            found.update([(name, value)] if (inner := _json(value)) is None else _leaves(inner, name))
        return found

    def with_parameter(self, name: str, value: str | int) -> "Request":
        """Sets it where it is. A new one goes into the body if there is one. In JSON, a number stays a number."""
        path, _, query = urldefrag(self.url).url.partition("?")
        if not self.body or _place(query.split("&"), name) is not None:
            return self._replace(url=f"{path}?{_with_pair(query, name, value)}")
        if (body := _json(self.body)) is not None:
            return self._replace(body=_with_leaf(body, name, value).encode())
        return self._replace(body=_with_pair(self.body.decode(errors="replace"), name, value).encode())


def _json(source: str | bytes) -> Any:
    if source.lstrip()[:1] in ("{", "[", b"{", b"["):
        with suppress(ValueError, RecursionError):
            return json.loads(source)
    return None


def _leaves(value: Any, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(inner, f"{name}.{key}" if name else str(key))
    else:
        yield name, value if isinstance(value, str) else "" if value is None else json.dumps(value)


def _place(pairs: list[str], name: str) -> int | None:
    """The pair that has this name, or whose JSON has it."""
    for index, pair in enumerate(pairs):
        key, _, value = map(unquote_plus, pair.partition("="))
        if key == name or (name.startswith(f"{key}.") and _json(value) is not None):
            return index
    return None


def _with_pair(encoded: str, name: str, value: str | int) -> str:
    """Every other byte is unchanged."""
    pairs = [pair for pair in encoded.split("&") if pair]
    if (place := _place(pairs, name)) is None:
        place = len(pairs)
    else:
        key, _, old = map(unquote_plus, pairs[place].partition("="))
        if key != name:
            name, value = key, _with_leaf(_json(old), name[len(key) + 1 :], value)
    pairs[place : place + 1] = [f"{quote(name, '[]')}={quote(str(value))}"]
    return "&".join(pairs)


def _with_leaf(root: Any, name: str, value: str | int) -> str:
    return json.dumps(_with_member(root, name, value), separators=(",", ":"))


def _with_member(parent: Any, name: str, value: str | int) -> Any:
    """A key may have dots of its own, so the keys that are there are tried first."""
    members = dict(enumerate(parent)) if isinstance(parent, list) else parent if isinstance(parent, dict) else {}
    key = next((key for key in members if f"{name}.".startswith(f"{key}.")), name.partition(".")[0])
    old = members.get(key)
    if rest := name[len(str(key)) + 1 :]:
        new = _with_member(old, rest, value)
    elif isinstance(old, bool):
        new = {"true": True, "false": False}.get(str(value), value)
    elif isinstance(old, int | float) and _INTEGER.fullmatch(str(value)):
        new = int(value)
    else:
        new = str(value) if isinstance(old, str) and old else value
    return list((members | {key: new}).values()) if isinstance(parent, list) else members | {key: new}
