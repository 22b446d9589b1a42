"""Names a soft error for a message: a challenge, login or error page that is served with status 200.

Whether a page is used is decided by its structure, in `page_kinds`. A phrase here never gets one accepted, except
`has_no_results_phrase` on a site whose own no-results page cannot be seen.
"""

import re

from pagelet.maintenance.verification.fingerprint import has_records
from pagelet.maintenance.verification.known_text import own_lines
from pagelet.page import Page
from pagelet.page.forms.fill import has_password_input
from pagelet.page.text_lines import TextAround
from pagelet.wrapper.profile import PageProfile
from pagelet.wrapper.site_markers import SiteMarkers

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
_SHORT = 1_500  # Characters of text. Soft error pages are shorter.
_TITLE = re.compile(rb"<title[^>]*>([^<]*)")
_ANY_WORDS = re.compile("|".join(_WORDS.values()))
_CAPTCHA = re.compile(rb"g-recaptcha|h-captcha|cf-turnstile|cf[-_]chl|challenge-form")
_NO_RESULTS = re.compile(
    r"\b(?:no|zero|0) (?:\w+ ){0,2}(?:results?|match\w*|hits|records|rows|items|entries|found)\b|nothing (?:was )?found"
    r"|(?:not|n't) (?:match|find|return) any|nothing match|no more \w+|keine (?:treffer|ergebnisse)|aucun résultat"
    r"|sin resultados"
)


def has_alarming_title(page: Page) -> bool:
    """Whether the title has the words of a soft error."""
    title = _TITLE.search(page.folded, 0, 8192)
    return title is not None and _ANY_WORDS.search(title[1][:60].decode(errors="replace").lstrip()) is not None


def soft_error_in(page: Page, text: TextAround, markers: SiteMarkers, usual_size: int = 0) -> str | None:
    """What the page seems to be, going by the text that the site's template lacks.

    A page that is nearly as long as the `usual_size` may mention a login or a CAPTCHA harmlessly.
    """
    size = sum(len(line.text) + 1 for line in text.lines)
    if size >= min(_SHORT, 0.7 * usual_size or _SHORT) and not has_alarming_title(page):
        return None
    title = _TITLE.search(page.folded, 0, 8192)
    lines = [title[1].decode(errors="replace").strip()] if title else []
    lines += [line.text.lower() for line in own_lines(markers, text, ())]
    in_words = (name for name, pattern in _WORDS.items() if any(re.search(pattern, line) for line in lines))
    if (name := next(in_words, None)) or (markers.result_text and len(lines) <= bool(title)):
        return name
    if has_password_input(page):
        return "a page with a login form"
    return "a page with a CAPTCHA" if _CAPTCHA.search(page.folded) else None


def soft_error_on(page: Page, profile: PageProfile) -> str | None:
    """As `soft_error_in`, for a page that may be a redesign of those in the profile."""
    return None if has_records(profile, page) else soft_error_in(page, TextAround.of(page), SiteMarkers(), profile.size)


def has_no_results_phrase(text: str) -> bool:
    return _NO_RESULTS.search(text.lower()) is not None
