"""The Python API. `pagelet` exports its public names, and the command line and the studio are built on it."""
