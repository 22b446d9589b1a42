"""Links without their tracking tokens, which differ from run to run while the link stays the same."""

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
_NAMING = re.compile(r"(?:item|product|listing|article|doc|job)?_?(?:id|no|sku)|item|product|uuid", re.I)
# Where the record stood among the results, and the way back to them.
_PLACE = re.compile(
    r"(?:search|result|list)?_?(?:pos|position|rank|index|idx|offset|start|page|sr|back|next|url|(?:return|referr?er)\w*)",
    re.I,
)
_RANDOM = re.compile(r"\d{10,}|(?!\d+$).{6,}")


class _SplitUrl(NamedTuple):
    address: str
    parameters: tuple[tuple[str, str], ...]  # Those of the fragment begin with `#`.

    def without(self, names: Collection[str]) -> str:
        query = "&".join(f"{name}={value}" for name, value in self.parameters if name not in names)
        return self.address + (query and f"?{query}")


def without_tracking_parameters(texts: Sequence[str | None], split: int) -> Sequence[str | None]:
    """A column of both versions, the old up to `split`, with well-known and evident tokens taken out of its links."""
    links = {text: _parse(text) for text in texts if text and ("=" in text or "?" in text) and _LINK.fullmatch(text)}
    if not links:
        return texts
    old, new = ([links[text] for text in set(side) if text in links] for side in (texts[:split], texts[split:]))
    places = _places(old, new)
    tokens = places | _tokens(old, new, places)
    plain: dict[str | None, str] = {text: link.without(tokens) for text, link in links.items()}
    return [plain.get(text, text) for text in texts]


def _parse(text: str) -> _SplitUrl:
    rest, _, fragment = text.partition("#")
    address, _, query = rest.partition("?")
    parameters = [*_parameters(query), *((f"#{name}", value) for name, value in _parameters(fragment))]
    return _SplitUrl(_IN_PATH.sub("", address), tuple(sorted(parameters)))


def _parameters(query: str) -> list[tuple[str, str]]:
    """A bare value, as in `photo.jpg?1712345678`, has the name ""."""
    pairs = (part.partition("=")[::2] if "=" in part else ("", part) for part in query.split("&") if part)
    return [(name, value) for name, value in pairs if not _TRACKING.fullmatch(name)]


def _places(old: Sequence[_SplitUrl], new: Sequence[_SplitUrl]) -> set[str]:
    """Parameters that tell of a record's place, as long as the links still differ from each other without them."""
    places: set[str] = set()
    for name in sorted(filter(_PLACE.fullmatch, _values(old))) if len(old) > 1 else ():
        if all(len({link.without({name, *places}) for link in links}) == len(set(links)) for links in (old, new)):
            places.add(name)
    return places


def _tokens(old: Sequence[_SplitUrl], new: Sequence[_SplitUrl], places: set[str]) -> set[str]:
    """Parameters of which no value survives a run, while the links without them do survive."""
    was, now = _values(old), _values(new)
    fleeting = {name for name in was.keys() & now.keys() if was[name].isdisjoint(now[name])}
    random = {name for name in fleeting if all(map(_RANDOM.fullmatch, was[name] | now[name]))}
    tokens = {
        name
        for name in fleeting
        if not _NAMING.fullmatch(name.lstrip("#")) and (name in random or len(was[name]) == len(now[name]) == 1)
    }
    gone = tokens | places
    before, after = ({link.without(gone) for link in links} for links in (old, new))
    kept = before & after
    if len(kept) == 1 and tokens <= random:
        # One link shows no pattern, so what is left of it has to name something by itself.
        return tokens if re.search(r"[\d?]", kept.pop().split("/", 3)[-1]) and len(old) == len(new) == 1 else set()
    return tokens if len(kept) > 1 else set()


def _values(links: Sequence[_SplitUrl]) -> dict[str, set[str]]:
    values = defaultdict(set)
    for link in links:
        for name, value in link.parameters:
            values[name].add(value)
    return values
