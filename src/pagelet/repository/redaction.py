"""Removes passwords, API keys and session ids from everything that is stored or sent."""

import re
from collections.abc import Iterable
from urllib.parse import quote, quote_plus

import msgspec
from msgspec.structs import replace

from pagelet.formats.json_records import decode, encode
from pagelet.repository.models import Gap
from pagelet.wrapper import storage
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.entry import stored_login
from pagelet.wrapper.storage import WrapperFile

HIDDEN = "***"
SHORTEST_SECRET = 6  # A shorter secret could equal a harmless value, such as a page number.

_SECRET_NAME = r"(?i:jsessionid|phpsessid|passw(?:or)?d|api[_-]?key|(?:access|auth)_?token|(?:client_)?secret)"
_SESSION = r"(?i:session_?id)=(?=[\w-]{20})"  # A short one may name a record, such as a session of a parliament.
_VALUE = r'[^&;#?"\s\\]'
_PASSWORD_IN_URL = re.compile(r'(https?://)[^/?#"\s]*@', re.I)


class Redactor:
    """Hides the secrets in URLs: credentials before the host, and parameters by their name or their value."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        long = [secret for secret in secrets if len(secret) >= SHORTEST_SECRET]
        spellings = {
            spelling
            for secret in long
            for spelling in (secret, quote(secret), quote(secret, safe=""), quote_plus(secret))
        }
        known = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True))) or "(?!)"
        self._by_name = re.compile(rf"([?&;](?:{_SECRET_NAME}=|{_SESSION})){_VALUE}+?(?=:? |(?!{_VALUE}))")
        self._by_value = re.compile(rf"=(?:{known})(?=: |(?!{_VALUE}))")

    def text(self, text: str) -> str:
        if "@" in text:
            text = _PASSWORD_IN_URL.sub(r"\1", text)
        if "=" in text:
            text = self._by_name.sub(rf"\1{HIDDEN}", self._by_value.sub(f"={HIDDEN}", text))
        return text

    def gap(self, gap: Gap) -> Gap:
        return Gap(self.text(gap.text), gap.url and self.text(gap.url), gap.kind)

    def record(self, record: Record) -> Record:
        written = encode(record).decode()
        redacted = self.text(written)
        return record if redacted == written else decode(redacted)

    def wrapper(self, blueprint: WrapperFile) -> WrapperFile:
        entry = blueprint.entry
        login = {name: stored_login(name, value) for name, value in entry.login.items()}
        fill = {name: HIDDEN if re.fullmatch(_SECRET_NAME, name) else value for name, value in entry.fill.items()}
        written = storage.encode(replace(blueprint, entry=replace(entry, login=login, fill=fill)))
        return msgspec.json.decode(self.text(written.decode()), type=WrapperFile)


def restore_entry(original: WrapperFile, stored: WrapperFile) -> WrapperFile:
    """Makes a redacted wrapper usable, by giving it the sources, form values and login of `original`."""
    return replace(stored, entry=replace(original.entry, signs=stored.entry.signs, hosts=stored.entry.hosts))
