"""Runs and watched searches: starting them in the background, and describing them to the browser."""
