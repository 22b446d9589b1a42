"""Removes what a session's mask leaves: session ids that the site gave out, and the names of variables.

Either may differ from run to run, and would be reported as a change.
"""

import re

import msgspec
from msgspec.structs import replace

from pagelet.formats.json_records import decode, encode
from pagelet.repository.models import Gap
from pagelet.wrapper import storage
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.entry import stored_login
from pagelet.wrapper.secret_references import REFERENCE, SecretReferences
from pagelet.wrapper.storage import WrapperFile

HIDDEN = "***"

_SECRET_NAME = r"(?i:jsessionid|phpsessid|passw(?:or)?d|api[_-]?key|(?:access|auth)_?token|(?:client_)?secret)"
_SESSION = r"(?i:session_?id)=(?=[\w-]{20})"  # A short one may name a record, such as a session of a parliament.
_VALUE = r'[^&;#?"\s\\]'
_PASSWORD_IN_URL = re.compile(r'://(?i:(?<=http://)|(?<=https://))[^/?#"\s]*@')  # A literal start is found fastest.
_BY_NAME = re.compile(rf"([?&;](?:{_SECRET_NAME}=|{_SESSION})){_VALUE}+?(?=:? |(?!{_VALUE}))")
_REFERENCE = re.compile(f"={REFERENCE.pattern}")


def redacted_text(text: str) -> str:
    if "@" in text:
        text = _PASSWORD_IN_URL.sub("://", text)
    if "=" in text:
        text = _BY_NAME.sub(rf"\1{HIDDEN}", _REFERENCE.sub(f"={HIDDEN}", text))
    return text


def redacted_gap(gap: Gap) -> Gap:
    return Gap(redacted_text(gap.text), gap.url and redacted_text(gap.url), gap.kind)


def redacted_record(record: Record) -> Record:
    written = encode(record).decode()
    redacted = redacted_text(written)
    return record if redacted == written else decode(redacted)


def redacted_wrapper(blueprint: WrapperFile) -> WrapperFile:
    entry = SecretReferences().entry(blueprint.entry)
    login = {name: stored_login(name, value) for name, value in entry.login.items()}
    fill = {name: HIDDEN if REFERENCE.fullmatch(str(value)) else value for name, value in entry.fill.items()}
    written = storage.encode(replace(blueprint, entry=replace(entry, login=login, fill=fill)))
    return msgspec.json.decode(redacted_text(written.decode()), type=WrapperFile)


def restore_entry(original: WrapperFile, stored: WrapperFile) -> WrapperFile:
    """Makes a redacted wrapper usable, by giving it the sources, form values and login of `original`."""
    given, used = original.entry, stored.entry
    # A repair may have found the script's request anew, or none.
    if given.request and given.request.url and used.request != redacted_wrapper(original).entry.request:
        kept = replace(used, sources=given.sources, fill=given.fill, login=given.login, login_url=given.login_url)
        return replace(stored, entry=kept)
    return replace(stored, entry=replace(given, signs=used.signs, hosts=used.hosts))
