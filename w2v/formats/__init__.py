"""The files that hold vectors. w2v/registry.py lists the formats."""
