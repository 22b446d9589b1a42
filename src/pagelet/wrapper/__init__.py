"""The catalog with its rules, and what it reads from a page. No I/O."""
