"""An HTTP request, and the parameters in its query and in a body that is JSON, a form or multipart."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, quote, unquote_plus, urldefrag, urlsplit

IN_PATH = "/"  # The name of the page's number in a URL's path, or else of its last number, as a parameter.
PAGE_IN_PATH = re.compile(
    r"(?<![a-z])(?:page|pagina|seite|strona|sayfa|index|pg|p)[/_:=-]?(\d{1,5})(?=[/.]|$)", re.IGNORECASE
)

_INTEGER = re.compile(r"-?(?:0|[1-9][0-9]{0,17})")
_PATH = re.compile(r"(?:\w+://[^/?#]*)?([^?#]*)")
_NUMBER = re.compile(r"(?<![0-9%])(?<!%[A-Fa-f])([0-9]{1,9})(?![0-9])")
_PART = re.compile(r'(?s)form-data; name="([^"]*+)"\r\n\r\n(.*?)(?=\r\n--)')  # RFC 7578.
_PAIRS = re.compile(r"[\w%.\[\]-]++=[^&\s]*+(?:&[\w%.\[\]-]++=[^&\s]*+)++")


class Request(NamedTuple):
    """A parameter inside JSON, or inside another parameter's text, is named by its path, as in `variables.after`."""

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
        elif parts := _PART.findall((self.body or b"").decode(errors="replace")):
            pairs += parts
        elif self.body:
            pairs += parse_qsl(self.body.decode(errors="replace"), keep_blank_values=True)
        return dict(leaf for name, value in pairs for leaf in _leaves(value, name))

    @property
    def path_number(self) -> str:
        """The value of `IN_PATH`, or the empty string."""
        return found[1] if (found := _number_in_path(self.url)) else ""

    def with_parameter(self, name: str, value: str | int) -> "Request":
        """Sets it where it is. A new one goes into the body if there is one. In JSON, a number stays a number."""
        if name == IN_PATH and (found := _number_in_path(self.url)):
            return self._replace(url=f"{self.url[: found.start(1)]}{value}{self.url[found.end() :]}")
        path, _, query = urldefrag(self.url).url.partition("?")
        if not self.body or _place(query.split("&"), name) is not None:
            return self._replace(url=f"{path}?{_with_pair(query, name, value)}")
        return self._replace(body=_with_inner(self.body.decode(errors="replace"), name, value).encode())


def _number_in_path(url: str) -> re.Match[str] | None:
    path = next(_PATH.finditer(url)).span(1)
    found = list(PAGE_IN_PATH.finditer(url, *path)) or list(_NUMBER.finditer(url, *path))
    return found[-1] if found else None


def _json(source: str | bytes) -> Any:
    if source.lstrip()[:1] in ("{", "[", b"{", b"["):
        with suppress(ValueError, RecursionError):
            return json.loads(source)
    return None


def _inner(text: str) -> Any:
    """The parameters in a text that is JSON, as GraphQL's variables are in a GET, or that is a query of its own."""
    return dict(parse_qsl(text, keep_blank_values=True)) if _PAIRS.fullmatch(text) else _json(text)


def _leaves(value: Any, name: str) -> Iterator[tuple[str, str]]:
    value = (_inner(value) or value) if isinstance(value, str) else value
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(inner, f"{name}.{key}" if name else str(key))
    else:
        yield name, value if isinstance(value, str) else "" if value is None else json.dumps(value)


def _place(pairs: list[str], name: str) -> int | None:
    """The pair that has this name, or whose text has it."""
    for index, pair in enumerate(pairs):
        key, _, value = map(unquote_plus, pair.partition("="))
        if key == name or (name.startswith(f"{key}.") and _inner(value) is not None):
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
            name, value = key, _with_inner(old, name[len(key) + 1 :], value)
    pairs[place : place + 1] = [f"{quote(name, '[]')}={quote(str(value))}"]
    return "&".join(pairs)


def _with_inner(text: str, name: str, value: str | int) -> str:
    for part in _PART.finditer(text):
        if part[1] == name:
            return f"{text[: part.start(2)]}{value}{text[part.end() :]}"
    if _PART.search(text):
        boundary = text.partition("\r\n")[0]
        return f'{boundary}\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{value}\r\n{text}'
    if (root := _json(text)) is None:
        return _with_pair(text, name, value)
    return json.dumps(_with_member(root, name, value), separators=(",", ":"))


def _with_member(parent: Any, name: str, value: str | int) -> Any:
    """A key may have dots of its own, so the keys that are there are tried first."""
    members = dict(enumerate(parent)) if isinstance(parent, list) else parent if isinstance(parent, dict) else {}
    key = next((key for key in members if f"{name}.".startswith(f"{key}.")), name.partition(".")[0])
    old = members.get(key)
    if rest := name[len(str(key)) + 1 :]:
        new = _with_inner(old, rest, value) if isinstance(old, str) and old else _with_member(old, rest, value)
    elif isinstance(old, bool):
        new = {"true": True, "false": False}.get(str(value), value)
    elif isinstance(old, int | float) and _INTEGER.fullmatch(str(value)):
        new = int(value)
    else:
        new = str(value) if isinstance(old, str) and old else value
    return list((members | {key: new}).values()) if isinstance(parent, list) else members | {key: new}
