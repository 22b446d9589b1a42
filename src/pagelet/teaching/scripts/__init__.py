"""Learns pages that scripts build: in Chromium, and then from the request that holds their data."""
