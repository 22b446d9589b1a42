"""What pages give away with no examples. No I/O."""
