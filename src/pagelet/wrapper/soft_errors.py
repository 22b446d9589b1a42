"""Recognises soft errors: challenge, login and error pages that are served with status 200."""

import re

from pagelet.page import Page
from pagelet.page.byte_search import find

# Each soft error's name and typical words. They count only on a page that lacks the expected content.
_WORDS = {
    "a challenge page": (
        r"just a moment|attention required|checking (?:your browser|if the site)|(?:you are|you're) (?:a )?human"
        r"|(?:are you|not) a (?:ro)?bot|are you (?:a )?human|human verification|unusual traffic|captcha"
        r"|security check|pardon our interruption|enable (?:javascript and )?cookies to|bot (?:detect|protect)"
    ),
    "a refusal": (
        r"access (?:is |was )?denied|permission denied|too many requests|rate limit|(?:been|request|access) blocked"
        r"|403 forbidden|slow down"
    ),
    "a login page": (
        r"(?:please|must|need to) (?:log|sign) ?[io]n|(?:log|sign) ?in (?:is )?required|(?:log|sign) ?in to continue"
        r"|session (?:has )?(?:expired|timed out)|^(?:log|sign) ?[io]n\b"
    ),
    "an error page": (
        r"something went wrong|(?:temporarily|service) unavailable|(?:under|for) maintenance|try again later"
        r"|internal server error|an error (?:has )?occurred|(?:page|404) not found|database error"
    ),
}
_ANY_WORDS = re.compile("|".join(_WORDS.values()))
_PASSWORD_INPUT = re.compile(rb"""type *= *["']?password""")
_MARKUP = {
    "a page with a login form": _PASSWORD_INPUT,
    "a page with a CAPTCHA": re.compile(rb"g-recaptcha|h-captcha|cf-turnstile|cf[-_]chl|challenge-form"),
}
_NO_RESULTS = re.compile(
    r"\b(?:no|zero|0) (?:\w+ ){0,2}(?:results?|match\w*|hits|records|rows|items|entries|found)\b|nothing (?:was )?found"
    r"|(?:not|n't) (?:match|find|return) any|nothing match|no more \w+|keine (?:treffer|ergebnisse)|aucun résultat"
    r"|sin resultados"
)


def has_alarming_title(page: Page) -> bool:
    """Whether the title has the words of a soft error. Cheap enough to call on every page."""
    start = find(page.folded, b"<title>", 0, 8192)
    title = page.folded[start + len(b"<title>") : start + 60].partition(b"<")[0]
    return start >= 0 and _ANY_WORDS.search(title.decode(errors="replace").lstrip()) is not None


def soft_errors_in_text(text: str) -> list[str]:
    lower = text.lower()
    return [name for name, pattern in _WORDS.items() if re.search(pattern, lower)]


def soft_errors_in_markup(page: Page) -> list[str]:
    return [name for name, pattern in _MARKUP.items() if pattern.search(page.folded)]


def has_password_input(page: Page) -> bool:
    return find(page.folded, b"password") >= 0 and _PASSWORD_INPUT.search(page.folded) is not None


def says_no_results(text: str) -> bool:
    return _NO_RESULTS.search(text.lower()) is not None
