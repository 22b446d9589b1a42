"""The close look at one page's records, for those that the screens in `record_checks` pick."""
