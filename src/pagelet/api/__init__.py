"""What `import pagelet` offers, where that joins several lower packages."""
