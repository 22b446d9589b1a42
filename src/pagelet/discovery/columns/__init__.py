"""From aligned records to named columns: extraction, then merging, pruning and naming."""
