"""Word vectors, and what is asked of them."""
