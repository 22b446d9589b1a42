"""Keeps a session's secrets out of all that it hands on: pages, URLs, errors and log lines.

Each secret is replaced by its reference, such as `env:PAGELET_TOKEN`, and put back when a request is sent. So no code
that reads, stores or prints a page ever has one, and links that repeat a secret can still be followed.
"""

import logging
import os
import re
from collections.abc import Sequence
from copy import copy
from html import escape, unescape
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from pagelet.errors import PageletError, UsageError
from pagelet.page import Page
from pagelet.page.byte_search import find
from pagelet.page.urls import is_web
from pagelet.web.queries_file import Query
from pagelet.web.scope import host_of
from pagelet.web.settings import Settings
from pagelet.wrapper.entry import FROM_ENVIRONMENT, Entry, names_a_user, variable_for, variable_in
from pagelet.wrapper.secret_references import REFERENCE, SecretReferences, looks_random

SHORTEST_SECRET = 6  # A shorter one could equal a harmless value, so it is masked only under its own name.
_CREDENTIAL_HEADER = re.compile("auth|key|token|secret|session|pass", re.I)
_URL_CHARACTERS = "%+=/:@!$'()*,"


class SecretMask(logging.Filter):
    def __init__(self, entry: Entry, settings: Settings, queries: Sequence[Query] = ()) -> None:
        super().__init__()
        self.references = references = SecretReferences()
        self.entry = references.entry(entry)
        self.queries = [
            Query({name: references.value(name, text) for name, text in query.values.items()}) for query in queries
        ]
        known = {**os.environ, **settings.secrets, **references.secrets}
        used = references.in_urls | references.in_forms
        self._secrets = _credentials(entry, settings) | {name: known[name] for name in used if known.get(name)}
        self._variables = {
            spelling: variable for variable, secret in self._secrets.items() for spelling in spellings_of(secret)
        }
        sites = [*filter(is_web, entry.sources), *filter(None, [entry.login_url]), *settings.allow_hosts]
        self._hosts = {host_of(site) if is_web(site) else site for site in sites} | set(entry.hosts)
        self._forging: set[str | None] = set()  # The pages that had a reference before they were masked.
        patterns = [_pattern(text, self._variables[text]) for text in sorted(self._variables, key=len, reverse=True)]
        self._pattern = re.compile(b"|".join(patterns))

    @property
    def sent(self) -> dict[str, str]:
        """The secrets of the start URLs and the form values, by variable."""
        used = self.references.in_urls | self.references.in_forms
        return {variable: secret for variable, secret in self._secrets.items() if variable in used}

    def masked(self, value: Any) -> Any:
        """A text, or a record or list of texts."""
        if isinstance(value, str):
            return self._masked_bytes(value.encode(errors="surrogatepass")).decode(errors="surrogatepass")
        if isinstance(value, dict):
            return {name: self.masked(inner) for name, inner in value.items()}
        return [self.masked(inner) for inner in value] if isinstance(value, list) else value

    def page(self, page: Page) -> Page:
        if not self._secrets:
            return page
        body, url, asked = self._masked_bytes(page.body), self.masked(page.url), self.masked(page.redirected_from)
        text = f"{page.url} {unescape(page.data.decode(errors='replace'))}"
        if "PAGELET_" in text.replace("\t", "").replace("\n", "").replace("\r", ""):  # URL parsers drop these.
            self._forging.add(url)
        headers = self.masked(page.headers)
        if (body, url, asked, headers) == (page.body, page.url, page.redirected_from, page.headers):
            return page
        masked = copy(page)  # A rendered page keeps its tab.
        Page.__init__(masked, body, url, page.encoding, headers)
        if sent := page.request:
            masked.request = sent._replace(url=url, body=sent.body and self._masked_bytes(sent.body), headers=())
        masked.redirected_from, masked.unmasked = asked, page
        return masked

    def unmasked_url(self, url: str) -> str:
        """For a URL that the user gave."""
        return REFERENCE.sub(self._as_in_urls, url)

    def unmasked_value(self, value: str | Sequence[str]) -> str | Sequence[str]:
        reference = REFERENCE.fullmatch(value) if isinstance(value, str) else None
        return self._secret(reference) if reference else value

    def unmasked_link(self, url: str, referrer: str | None) -> str:
        """A page may write a reference into a link, to have the secret sent elsewhere. Such a link stays as it is."""
        if not self._secrets or referrer in self._forging or host_of(url) not in self._hosts:
            return url
        return url if referrer and host_of(referrer) not in self._hosts else self.unmasked_url(url)

    def __enter__(self) -> None:
        """An error that leaves the block is masked."""

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, PageletError):
            self._mask_error(error)

    def filter(self, record: logging.LogRecord) -> bool:
        if self._secrets:
            record.msg, record.args = self.masked(record.getMessage()), ()
        return True

    def _mask_error(self, error: BaseException) -> None:
        error.args = tuple(map(self.masked, error.args))
        for name, value in vars(error).items():
            vars(error)[name] = self.page(value) if isinstance(value, Page) else self.masked(value)
        if cause := error.__cause__ or error.__context__:
            self._mask_error(cause)

    def _masked_bytes(self, data: bytes) -> bytes:
        if not any(find(data, spelling) >= 0 for spelling in self._variables):
            return data
        return self._pattern.sub(lambda found: (FROM_ENVIRONMENT + self._variables[found[0]]).encode(), data)

    def _as_in_urls(self, reference: re.Match[str]) -> str:
        secret = self._secret(reference)
        return quote(secret, safe=_URL_CHARACTERS) if reference[1] in self.references.in_urls else quote_plus(secret)

    def _secret(self, reference: re.Match[str]) -> str:
        variable = reference[1]
        if variable not in self._secrets and variable in self.references.in_urls | self.references.in_forms:
            raise UsageError(f"The address or the form needs a secret. Set the environment variable {variable}.")
        return self._secrets.get(variable, reference[0])


def _credentials(entry: Entry, settings: Settings) -> dict[str, str]:
    """The login's secrets and the headers' tokens, which a site may repeat in its links."""
    known = {**os.environ, **settings.secrets}
    variables = (variable_in(value) for name, value in entry.login.items() if not names_a_user(name))
    found = {variable: known.get(variable, "") for variable in variables if variable}
    for name, value in settings.headers.items():
        if _CREDENTIAL_HEADER.search(name):
            found[variable_for(name)] = value.rpartition(" ")[2]  # After "Bearer".
    return {variable: secret for variable, secret in found.items() if secret}


def spellings_of(secret: str) -> set[bytes]:
    plain = unquote(secret)
    encoded = {quote(plain), quote(plain, safe=""), quote_plus(plain), quote(secret, safe=_URL_CHARACTERS)}
    texts = {secret, plain, escape(plain), plain.replace("/", "\\/"), quote(quote_plus(plain)), *encoded}
    return {text.encode() for text in texts}


def _pattern(spelling: bytes, variable: str) -> bytes:
    """The less a secret looks like one, the fewer the places in which the same text is taken for it."""
    secret = re.escape(spelling)
    if looks_random(spelling.decode()):
        leads = [b"[^A-Za-z0-9]", b"%3[Dd]", b"%2[Ff]", b"^"]
    elif len(spelling) >= SHORTEST_SECRET:
        # A parameter of any name, and not an attribute such as `type=password`.
        leads = [rb"[?&;][\w-]{%d}=" % length for length in range(1, 25)]
    else:
        name = re.sub(r"^PAGELET_|_\d+$", "", variable)
        leads = [b"(?i:%b)=" % name.replace("_", "[^a-z0-9]").encode()]
    # The secret comes first, so that it is searched for as plain text.
    before = b"|".join(b"(?<=%b%b)" % (lead, secret) for lead in leads)
    return rb"%b(?:%b)(?!\w)" % (secret, before)
