"""The files that the studio keeps: the unsaved draft, and uploaded pages."""

import os
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import msgspec

from pagelet.api.wrapper import Wrapper
from pagelet.errors import UsageError
from pagelet.wrapper.storage import WrapperFile, read_json_text


class DraftFile:
    """`NAME.unsaved.json`, a wrapper file that follows the work until it is saved. It never replaces another file."""

    def __init__(self) -> None:
        self.path: Path | None = None

    def write(self, blueprint: WrapperFile, name: Path) -> None:
        paths = (name.with_suffix(f".unsaved{number or ''}.json") for number in count())
        path = self.path or next(path for path in paths if not path.exists())
        Wrapper(blueprint).save(path)
        self.path = path

    def release(self) -> Path | None:
        """Leaves the file on disk for good. Later work goes to a new one."""
        path, self.path = self.path, None
        return path

    def delete(self) -> None:
        if path := self.release():
            path.unlink(missing_ok=True)


class ScratchFolder:
    """Holds uploads and the records of runs until the studio ends."""

    def __init__(self) -> None:
        self._temporary = TemporaryDirectory(prefix="pagelet-studio-")
        self.path = Path(self._temporary.name).resolve()
        self._uploads: list[Path] = []

    def close(self) -> None:
        self._temporary.cleanup()

    def upload(self, files: Mapping[str, bytes]) -> tuple[str, ...]:
        """Stores files under their relative paths, and returns the sources that read them."""
        folder = Path(mkdtemp(dir=self.path))
        self._uploads.append(folder)
        for name, body in files.items():
            path = folder / PurePosixPath(name)
            if "\0" in name or folder not in path.resolve().parents:
                raise UsageError(f"{name!r} cannot name a saved page. Rename the file.")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(body)
        top = sorted(folder.iterdir())
        # A chosen folder is itself the source, since links from the site's root resolve against it.
        root = top[0] if len(top) == 1 and top[0].is_dir() else folder
        return tuple(map(str, sorted([*root.glob("*.warc*"), *root.glob("*.wacz")]) or [root]))

    def holds(self, source: str) -> bool:
        return source.startswith(str(self.path))

    def relative(self, value: Any) -> Any:
        """A text, record or list, with each uploaded page named as it was uploaded."""
        if isinstance(value, dict):
            return {name: self.relative(inner) for name, inner in value.items()}
        if isinstance(value, list):
            return list(map(self.relative, value))
        for folder in self._uploads if isinstance(value, str) else ():
            value = value.replace(f"{folder.as_uri()}/", "").replace(f"{folder}{os.sep}", "")
        return value


def typed_path(text: str) -> Path:
    try:
        return Path(text).expanduser()
    except RuntimeError:
        raise UsageError(f"{text} begins with the home folder of an unknown user. Check the path.") from None


def names_a_wrapper(source: str) -> bool:
    """Whether the source is a `.json` file, and not a site's JSON answer that was saved."""
    if "://" in source or not source.lower().endswith(".json"):
        return False
    with suppress(msgspec.DecodeError):  # Loading it says what is damaged.
        content = msgspec.json.decode(read_json_text(typed_path(source), "Check the path"))
        return isinstance(content, dict) and {"format", "catalog"} <= content.keys()
    return True
