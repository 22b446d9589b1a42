"""Fetching with Chromium, for pages that scripts build."""
