"""StringZilla's substring search and translation, with types."""

from collections.abc import Callable

import stringzilla  # type: ignore[import-not-found]

find: Callable[..., int] = stringzilla.find
rfind: Callable[..., int] = stringzilla.rfind
count: Callable[..., int] = stringzilla.count
startswith: Callable[[bytes, bytes, int], bool] = stringzilla.startswith
translate: Callable[[bytes, bytes], bytes] = stringzilla.translate
