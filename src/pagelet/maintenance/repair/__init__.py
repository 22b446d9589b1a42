"""Reinduction: learns new rules for a redesigned site from what the old wrapper knew."""
