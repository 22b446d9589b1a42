"""Sites, pages and servers that the tests and benchmarks share."""
