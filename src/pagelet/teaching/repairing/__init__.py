"""Checks a wrapper on its site, and repairs it there: rule by rule, or by learning it anew from known records."""
