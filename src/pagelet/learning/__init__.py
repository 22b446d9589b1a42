"""From examples to rules. No I/O."""
