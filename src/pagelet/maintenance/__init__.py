"""Wrapper maintenance (Lerman, Minton and Knoblock 2003): verification, then repair. No I/O."""
