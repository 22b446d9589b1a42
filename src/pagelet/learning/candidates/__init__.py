"""Generates the candidate rules for one field."""
