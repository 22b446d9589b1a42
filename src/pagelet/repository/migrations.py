"""The repository's schema. Its version is the number of migrations applied, so a released one is never edited."""

RUNS_AND_CHANGES = """
CREATE TABLE wrappers (id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, body TEXT NOT NULL);
CREATE TABLE records (id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, body TEXT NOT NULL);
CREATE TABLE rosters (id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, body BLOB NOT NULL);
CREATE TABLE searches (
    name TEXT PRIMARY KEY,
    path TEXT,
    ignored TEXT NOT NULL DEFAULT '[]',
    conditions TEXT NOT NULL DEFAULT '[]',
    threads INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE runs (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    search TEXT NOT NULL REFERENCES searches ON DELETE CASCADE,
    given_wrapper INTEGER NOT NULL REFERENCES wrappers,
    wrapper INTEGER NOT NULL REFERENCES wrappers,
    seen INTEGER REFERENCES rosters,
    known INTEGER REFERENCES rosters,
    body TEXT NOT NULL
);
CREATE INDEX runs_by_search ON runs (search, number);
CREATE TABLE changes (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    place INTEGER NOT NULL,
    thread INTEGER NOT NULL,
    kind TEXT NOT NULL,
    identifier TEXT,
    position INTEGER,
    old INTEGER,
    new INTEGER,
    old_url TEXT,
    new_url TEXT,
    fields TEXT NOT NULL,
    PRIMARY KEY (run, place)
);
CREATE INDEX changes_by_thread ON changes (thread, run);
CREATE INDEX deletes ON changes (run) WHERE kind = 'delete'
"""

NOTICES = """
CREATE TABLE notices (
    run INTEGER PRIMARY KEY,
    search TEXT NOT NULL REFERENCES searches ON DELETE CASCADE,
    state TEXT NOT NULL,
    claimed REAL,
    body TEXT NOT NULL
);
CREATE INDEX notices_by_search ON notices (search, run);
CREATE TABLE deliveries (
    notice INTEGER NOT NULL REFERENCES notices ON DELETE CASCADE,
    target TEXT NOT NULL,
    PRIMARY KEY (notice, target)
)
"""

UNSHOWN = "CREATE TABLE unshown (run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE)"

FETCH_CACHE = """
CREATE TABLE pages (
    search TEXT NOT NULL REFERENCES searches ON DELETE CASCADE,
    url TEXT NOT NULL,
    conditions TEXT NOT NULL,
    content_type TEXT NOT NULL,
    body BLOB NOT NULL,
    PRIMARY KEY (search, url)
);
CREATE TABLE details (
    search TEXT NOT NULL REFERENCES searches ON DELETE CASCADE,
    listing INTEGER NOT NULL,
    catalog INTEGER NOT NULL,
    read REAL NOT NULL,
    url TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (search, listing)
)
"""

SEARCH_OPTIONS = "ALTER TABLE searches ADD COLUMN options TEXT"

MIGRATIONS = {
    "runs and changes": RUNS_AND_CHANGES,
    "notices": NOTICES,
    "unshown runs": UNSHOWN,
    "fetch cache": FETCH_CACHE,
    "search options": SEARCH_OPTIONS,
}
