"""Removes tracking parameters, which differ from run to run while the link stays the same."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

_LINK = re.compile(r"(?:https?://|[./]|[\w-]+[./])[^\s?;#]*(?:[?;#]\S*|/ref=\S*)")
_IN_PATH = re.compile(r";(?:jsessionid|phpsessid|sid)=[^/;]*|/ref=[^/]*$", re.I)
_TRACKING = re.compile(
    r"(?:utm|mtm|pk|hsa)_\w+|(?:g|d|fb|ms|tw|tt|y)clk?id|[gw]braid|srsltid|igshid|mc_[ce]id|_ga|_gl|_hs(?:enc|mi)"
    r"|_trk\w+|phpsessid|jsessionid|cfid|cftoken|(?:click|tracking|impression)_?id",
    re.I,
)
_IDENTIFYING = re.compile(r"(?:item|product|listing|article|doc|job)?_?(?:id|no|sku)|item|product|uuid", re.I)
# The record's position among the results, or the URL that leads back to them.
_POSITION = re.compile(
    r"(?:search|result|list)?_?(?:pos|position|rank|index|idx|offset|start|page|sr|back|next|url|(?:return|referr?er)\w*)",
    re.I,
)
_LONG = re.compile(r"\d{10,}|(?!\d+$).{6,}")
_WORD = r"(?:[b-df-hj-np-tv-xz]{0,3}[aeiouy])+[b-df-hj-np-tv-xz]{0,3}"
# What people name a state by: a version number, a date, or words.
_READABLE = re.compile(
    rf"(?i:[a-z]{{0,3}}\d{{1,4}}(?:[._-]\d{{1,4}})+(?:[-.+]?[a-z]+\.?\d{{0,2}})?)|[A-Z]?{_WORD}(?:[-_+]{_WORD})*"
)
_SERIAL = re.compile(r"(?!(?:19|20)\d\d[01]\d[0-3]\d$)\d{4,9}")  # Not a date.
_MAX_STEP = 10  # A number that moves no further than this is counting revisions.


class _SplitUrl(NamedTuple):
    base: str
    parameters: tuple[tuple[str, str], ...]  # Those of the fragment begin with `#`.

    def without(self, names: Collection[str]) -> str:
        query = "&".join(f"{name}={value}" for name, value in self.parameters if name not in names)
        return self.base + (query and f"?{query}")


def without_tracking_parameters(texts: Sequence[str | None], split: int) -> Sequence[str | None]:
    """A column of both versions, the old up to `split`, with well-known and evident tokens taken out of its links."""
    links = {text: _parse(text) for text in texts if text and ("=" in text or "?" in text) and _LINK.fullmatch(text)}
    if not links:
        return texts
    old, new = ([links[text] for text in set(side) if text in links] for side in (texts[:split], texts[split:]))
    positions = _position_parameters(old, new)
    tokens = positions | _tokens(old, new, positions)
    plain: dict[str | None, str] = {text: link.without(tokens) for text, link in links.items()}
    return [plain.get(text, text) for text in texts]


def _parse(text: str) -> _SplitUrl:
    rest, _, fragment = text.partition("#")
    base, _, query = rest.partition("?")
    parameters = [*_parameters(query), *((f"#{name}", value) for name, value in _parameters(fragment))]
    return _SplitUrl(_IN_PATH.sub("", base), tuple(sorted(parameters)))


def _parameters(query: str) -> list[tuple[str, str]]:
    """A bare value, as in `photo.jpg?1712345678`, has the name ""."""
    pairs = (part.partition("=")[::2] if "=" in part else ("", part) for part in query.split("&") if part)
    return [(name, value) for name, value in pairs if not _TRACKING.fullmatch(name)]


def _position_parameters(old: Sequence[_SplitUrl], new: Sequence[_SplitUrl]) -> set[str]:
    """The parameters whose values are the same places in both runs, and that do not tell any two links apart."""
    positions: set[str] = set()
    was, now = _values(old), _values(new)
    for name in sorted(filter(_POSITION.fullmatch, was)) if len(old) > 1 else ():
        before, after = ({re.sub(r"\d+", "0", value) for value in values[name]} for values in (was, now))
        # A list that grows or shrinks only gains or loses numbered places.
        is_resized = (before <= after or after <= before) and all("0" in place for place in before ^ after)
        if was[name].isdisjoint(now[name]) or not is_resized:
            continue
        if all(len({link.without({name, *positions}) for link in links}) == len(set(links)) for links in (old, new)):
            positions.add(name)
    return positions


def _tokens(old: Sequence[_SplitUrl], new: Sequence[_SplitUrl], positions: set[str]) -> set[str]:
    """The parameters whose values are opaque and all change between runs, while the rest of the links stays."""
    was, now = _values(old), _values(new)
    unstable = {name for name in was.keys() & now.keys() if was[name].isdisjoint(now[name])}
    random = {name for name in unstable if _are_opaque(was[name] | now[name])}
    tokens = {
        name
        for name in unstable
        if not _IDENTIFYING.fullmatch(name.lstrip("#")) and (name in random or _is_visit_number(was[name], now[name]))
    }
    removed = tokens | positions
    before, after = ({link.without(removed) for link in links} for links in (old, new))
    kept = before & after
    if len(kept) == 1 and tokens <= random:
        # One link shows no pattern, so the rest of it must identify a page by itself.
        return tokens if re.search(r"[\d?]", kept.pop().split("/", 3)[-1]) and len(old) == len(new) == 1 else set()
    return tokens if len(kept) > 1 else set()


def _are_opaque(values: Collection[str]) -> bool:
    return all(map(_LONG.fullmatch, values)) and not all(map(_READABLE.fullmatch, values))


def _is_visit_number(was: Collection[str], now: Collection[str]) -> bool:
    """A short value that all links of a run share, and whose next value does not follow from it."""
    if len(was) != 1 or len(now) != 1:
        return False
    [old], [new] = was, now
    if _SERIAL.fullmatch(old) and _SERIAL.fullmatch(new):
        return abs(int(new) - int(old)) > _MAX_STEP
    is_mixed = any(re.search(r"\d[A-Za-z]", value) and not _READABLE.fullmatch(value) for value in (old, new))
    return is_mixed and min(len(old), len(new)) >= 4 and old[:-1] != new[:-1]


def _values(links: Sequence[_SplitUrl]) -> dict[str, set[str]]:
    values = defaultdict(set)
    for link in links:
        for name, value in link.parameters:
            values[name].add(value)
    return values
