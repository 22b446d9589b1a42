"""Unpacks the WARC files of a WACZ file, which is a ZIP file that has them in `archive/` (WACZ 1.1.1)."""

import shutil
import zlib
from pathlib import Path
from tempfile import mkstemp
from zipfile import BadZipFile, ZipFile

from pagelet.web.offline.warc import ArchiveError, translating_errors

MAX_EXPANSION = 200  # Times the file's own size.


def unpack(path: str, folder: str) -> dict[str, str]:
    """The files that it made in the folder, by the members' names, which are never used as paths."""
    files = {}
    try:
        with translating_errors("unpack", path), ZipFile(path) as package:
            members = [
                member for member in package.infolist() if member.filename.lower().endswith((".warc", ".warc.gz"))
            ]
            # zipfile reads no more of a member than its stated size.
            if sum(member.file_size for member in members) > MAX_EXPANSION * Path(path).stat().st_size:
                raise ArchiveError(f"{path} unpacks to over {MAX_EXPANSION} times its size. Give its WARC files.")
            for member in sorted(members, key=lambda member: member.filename):
                descriptor, files[f"{path}/{member.filename}"] = mkstemp(".warc", dir=folder)
                with open(descriptor, "wb") as file, package.open(member) as packed:  # noqa: PTH123
                    shutil.copyfileobj(packed, file)
    except (BadZipFile, zlib.error, RuntimeError) as error:  # The last is for encryption and unknown methods.
        raise ArchiveError(f"{path} is not a sound WACZ file ({error}). Download it again.") from error
    return files
