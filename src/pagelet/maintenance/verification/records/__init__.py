"""Checks every record: `record_checks` screens them all, and the others look closely at those that it picks."""
