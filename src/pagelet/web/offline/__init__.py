"""Sources that need no network: saved pages, folders and WARC files."""
