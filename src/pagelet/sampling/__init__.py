"""Describing a hidden document database through its search form alone (Callan and Connell, 2001)."""
