"""HTML forms: reading them, filling them in, and the request that they make."""
