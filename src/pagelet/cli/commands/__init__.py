"""One module a verb, holding a click command of the same name."""
