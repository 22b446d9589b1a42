"""Query-based sampling: describes a document database through its search form alone (Callan and Connell, 2001)."""
