"""Recognises a page that a site shows to a guest once a login has lapsed, where it does not ask for another."""

import re
from collections.abc import Sequence
from html import unescape
from urllib.parse import urlsplit

from pagelet.page import Page
from pagelet.page.byte_search import find

_TARGET = re.compile(rb"""(?i)(?:href|action) *= *["']?([^"'\s>?#]+)""")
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


def _targets(page: Page) -> set[bytes]:
    return set(_TARGET.findall(page.data))
