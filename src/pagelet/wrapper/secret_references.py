"""Finds the secrets in start URLs and form values, and puts a reference such as `env:PAGELET_TOKEN` in their place."""

import re
from itertools import count
from urllib.parse import unquote

from msgspec.structs import replace

from pagelet.page.urls import is_web
from pagelet.wrapper.entry import FROM_ENVIRONMENT, Entry, variable_for

REFERENCE = re.compile(r"env(?::|%3A)(PAGELET_[A-Za-z0-9_]+)")
SHORTEST_KEY = 16  # Characters. A shorter value of `key` is more likely a record's.

# Names are compared in lower case, without their separators.
_CREDENTIAL = re.compile(
    r".*(?:passw(?:or)?d|(?:api|access|auth|app|private|secret|subscription|licen[cs]e)(?:key|token)|[a-z]secret)"
    r"|secret|pwd|jsessionid|phpsessid"
)
_MAYBE_CREDENTIAL = re.compile(r".*(?:token|signature|credential|sessionid)|key|auth|authorization|jwt|sig|pass|appid")
_NO_CREDENTIAL = re.compile(r"pag(?:e|ing|ination)|next|prev|continu|cursor|scroll|resum|[cx]srf|verification")
_RANDOM = re.compile(r"(?=\S*\d)(?=\S*[A-Za-z])\S{8,}|\S{16,}")
# With both cases and scattered digits, unlike a slug, a UUID or a hash, which may be the key of a category.
_ISSUED_KEY = re.compile(rf"(?=.*[a-z])(?=.*[A-Z])(?=.*\d\D+\d)[A-Za-z0-9+/=%]{{{SHORTEST_KEY},}}")
_PARAMETER = re.compile(r"(?<=[?&;#])([^=&;?#/]+)=([^&;?#]+)")


def looks_random(value: str) -> bool:
    """Whether the value is unlikely to be a word or a number that a page has for another reason."""
    return _RANDOM.fullmatch(value) is not None


def is_secret(name: str, value: str) -> bool:
    """A name such as `token` or `key` may also be a search's, so its value has to look like a secret too."""
    name = re.sub(r"[^a-z0-9]", "", name.lower())
    if not value or REFERENCE.match(value) or not value.strip("*"):
        return False
    if _CREDENTIAL.fullmatch(name):
        return True
    if name.endswith("key") and _ISSUED_KEY.fullmatch(value):
        return not _NO_CREDENTIAL.search(name)
    if name == "key" and len(value) < SHORTEST_KEY:
        return False
    return bool(_MAYBE_CREDENTIAL.fullmatch(name)) and not _NO_CREDENTIAL.search(name) and looks_random(value)


class SecretReferences:
    """Replaces secrets, and collects them. Different values of one name get numbered variables."""

    def __init__(self) -> None:
        self.secrets: dict[str, str] = {}  # By variable. One from a URL is spelled as it is there.
        self.in_urls: set[str] = set()  # Variables, including those that were references already.
        self.in_forms: set[str] = set()
        self._variables: dict[str, str] = {}

    def entry(self, entry: Entry) -> Entry:
        sources = tuple(self.url(source) if is_web(source) else source for source in entry.sources)
        login_url = entry.login_url and self.url(entry.login_url)
        fill = {
            name: self.value(name, value) if isinstance(value, str) else value for name, value in entry.fill.items()
        }
        return replace(entry, sources=sources, login_url=login_url, fill=fill)

    def url(self, url: str) -> str:
        self.in_urls.update(REFERENCE.findall(url))
        return _PARAMETER.sub(lambda pair: f"{pair[1]}={self._reference(unquote(pair[1]), pair[2], self.in_urls)}", url)

    def value(self, name: str, value: str) -> str:
        if reference := REFERENCE.fullmatch(value):
            self.in_forms.add(reference[1])
        return self._reference(name, value, self.in_forms)

    def _reference(self, name: str, value: str, used: set[str]) -> str:
        if not is_secret(name, value):
            return value
        if value not in self._variables:
            names = (variable_for(name) + (f"_{number}" if number > 1 else "") for number in count(1))
            variable = next(free for free in names if free not in self.in_urls and free not in self.in_forms)
            self._variables[value], self.secrets[variable] = variable, value
        used.add(self._variables[value])
        return FROM_ENVIRONMENT + self._variables[value]
