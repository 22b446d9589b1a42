"""Gets every record behind a search form that caps its results, by as many searches as that takes.

`planner` decides which searches to make and does no I/O. `harvester` makes them with the crawl's chain reader.
"""
