"""Records that are spread over several lists: behind categories, or in a tree of pages."""
