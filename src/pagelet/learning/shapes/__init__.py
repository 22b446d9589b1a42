"""Lists that are not one flat run of similar items: groups, spanning cells, and rows that are no records."""
