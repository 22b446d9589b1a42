"""Stores notices for the feed, and tracks each one's delivery to its targets."""

import time

import msgspec

from pagelet.repository.database import Database
from pagelet.repository.models import Notice

MAX_KEPT = 100  # For each search, beside any that are unsent.
LEASE = 900  # Seconds after which a notice is taken over from a process that died while sending it.

_decode = msgspec.json.Decoder(Notice).decode


class Outbox:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, notice: Notice, *, is_addressed: bool) -> None:
        state = "unsent" if is_addressed else "unaddressed"
        body = msgspec.json.encode(notice).decode()
        self._database.rows("INSERT INTO notices VALUES (?, ?, ?, NULL, ?)", notice.run, notice.search, state, body)
        sql = """DELETE FROM notices WHERE state != 'unsent'
            AND run IN (SELECT run FROM notices WHERE search = ? ORDER BY run DESC LIMIT -1 OFFSET ?)"""
        self._database.rows(sql, notice.search, MAX_KEPT)

    def latest(self, search: str, most: int = MAX_KEPT, *, addressed_only: bool = False) -> list[Notice]:
        """Newest first."""
        sql = (
            "SELECT body FROM notices WHERE search = ? AND (state != 'unaddressed' OR NOT ?) ORDER BY run DESC LIMIT ?"
        )
        return list(map(_decode, self._database.column(sql, search, addressed_only, most)))

    def unsent(self, search: str) -> list[Notice]:
        """Oldest first."""
        sql = "SELECT body FROM notices WHERE search = ? AND state = 'unsent' ORDER BY run"
        return list(map(_decode, self._database.column(sql, search)))

    def claim(self, notice: Notice) -> bool:
        """Take a notice in order to send it, unless another process has."""
        sql = """UPDATE notices SET claimed = ?1
            WHERE run = ?2 AND state = 'unsent' AND (claimed IS NULL OR abs(?1 - claimed) > ?3) RETURNING run"""
        return bool(self._database.rows(sql, time.time(), notice.run, LEASE))

    def delivered_to(self, notice: Notice) -> set[str]:
        return set(self._database.column("SELECT target FROM deliveries WHERE notice = ?", notice.run))

    def note_delivery(self, notice: Notice, target: str) -> None:
        self._database.rows("INSERT OR IGNORE INTO deliveries VALUES (?, ?)", notice.run, target)

    def release(self, notice: Notice, *, is_sent: bool) -> None:
        state = "sent" if is_sent else "unsent"
        with self._database.transaction(writes=True):
            self._database.rows("UPDATE notices SET state = ?, claimed = NULL WHERE run = ?", state, notice.run)
            if is_sent:
                self._database.rows("DELETE FROM deliveries WHERE notice = ?", notice.run)

    def add_unshown(self, run: int) -> None:
        self._database.rows("INSERT INTO unshown VALUES (?)", run)

    def unshown(self, search: str) -> list[int]:
        """The runs whose changes have yet to be printed, oldest first."""
        sql = "SELECT run FROM unshown JOIN runs ON number = run WHERE search = ? ORDER BY run"
        return self._database.column(sql, search)

    def note_shown(self, run: int) -> None:
        self._database.rows("DELETE FROM unshown WHERE run = ?", run)
