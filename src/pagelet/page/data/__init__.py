"""JSON and XML as pages, and the JSON that HTML pages embed."""
