"""The root of the error tree. A message is one line: what happened, where, and what to do next."""


class PageletError(Exception):
    """The base class of every error that pagelet raises on purpose."""

    advises_resume = False  # The message already says how to resume the run.


class UsageError(PageletError):
    """An argument or an option is wrong."""


class PageError(PageletError):
    """A page is empty, binary or otherwise not one that can be read."""


class WrapperError(PageletError):
    """A wrapper or one of its rules is damaged."""


class LearningError(PageletError):
    """The examples are not on the pages, or no rule fits them all."""

    field: str | None = None  # The one field that is at fault, if it is known.


class MissingExtraError(PageletError):
    """An optional library is not installed."""

    def __init__(self, need: str, extra: str) -> None:
        super().__init__(f"{need} needs the '{extra}' extra. Run: pip install 'pagelet[{extra}]'")
