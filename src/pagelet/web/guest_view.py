"""Recognises a page that a site shows to a guest once a login has lapsed, where it does not ask for another."""

import re
from collections.abc import Sequence
from html import unescape
from urllib.parse import urlsplit

from pagelet.option_names import option
from pagelet.page import Page
from pagelet.page.byte_search import find
from pagelet.web.errors import LoginError
from pagelet.wrapper.catalog import Record

_TARGET = re.compile(rb"""(?i)(?:href|action) *= *["']?([^"'\s>?#]+)""")
_DIGIT = re.compile(r"\d")
_COMPARED_PAGES = 5


class GuestView:
    """A guest's page links to the login form, and lacks a link that a member's pages have, such as that to log out."""

    def __init__(self, login_url: str, guest_pages: Sequence[Page], member_page: Page) -> None:
        self._login_url = login_url.rstrip("/")
        self._name = urlsplit(self._login_url).path.rpartition("/")[2].encode()
        self._member_links = _targets(member_page).difference(*map(_targets, guest_pages))
        self._is_telling = bool(self._name) and not self._links_to_login(member_page)
        self._member_pages = 0

    def matches(self, page: Page, logins: int) -> bool:
        """`logins` is their number so far."""
        if not self._is_telling:
            return False
        if not self._links_to_login(page):
            if self._member_pages < _COMPARED_PAGES:
                self._member_links &= _targets(page)
            self._member_pages += 1
            return False
        if not self._member_pages and logins > 1:  # A new login changed nothing: members see that link too.
            self._is_telling = False
        return self._is_telling and not (self._member_links and self._member_links <= _targets(page))

    def _links_to_login(self, page: Page) -> bool:
        if find(page.data, self._name) < 0:
            return False
        targets = (target for target in _targets(page) if self._name in target)
        urls = (page.absolute(unescape(target.decode(errors="replace"))) for target in targets)
        return any(url.rstrip("/") == self._login_url for url in urls)


def check_still_logged_in(before: Page, earlier: Sequence[Record], page: Page, records: Sequence[Record]) -> None:
    """Raises if a column that varied has one value or none, on a page whose menu has exchanged a link for another.

    That is how cookies that have expired show, where there is no login form to know.
    """
    if not records or len(earlier) < 2:
        return
    for name in records[0]:
        was, now = ({str(record.get(name)) for record in rows} for rows in (earlier, records))
        # A single record has one value anyway, so it must have words in place of a number.
        is_telling = records[1:] or (
            records[0][name] and all(map(_DIGIT.search, was)) and not any(map(_DIGIT.search, now))
        )
        if is_telling and len(now) == 1 and not now & was and 2 * len(was) > len(earlier):
            old, new = _menu(before), _menu(page)
            if old - new and new - old:
                reason = (
                    f"the session seems to have ended: the menu has changed, and {name} is {now.pop()[:40]} throughout"
                )
                raise LoginError(page.name, reason, f"Log in again, and renew {option('cookies')}.")


def check_still_member(examples: Sequence[Record], page: Page, records: Sequence[Record]) -> None:
    """Raises if a first page has one wording in place of the numbers that the examples had, such as prices."""
    for name in records[0] if examples and len(records) > 2 else ():
        was, now = ({str(record.get(name)) for record in rows} for rows in (examples, records))
        if len(now) == 1 and records[0][name] and all(map(_DIGIT.search, was)) and not any(map(_DIGIT.search, now)):
            reason = f"the session seems to have ended: {name} is {now.pop()[:40]} throughout"
            raise LoginError(page.name, reason, f"Log in again, and renew {option('cookies')}.")


def _menu(page: Page) -> set[bytes]:
    """The links that have no number, unlike those of records and pages."""
    return {target for target in _targets(page) if not re.search(rb"\d", target)}


def _targets(page: Page) -> set[bytes]:
    return set(_TARGET.findall(page.data))
