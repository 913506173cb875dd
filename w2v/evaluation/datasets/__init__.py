"""Finding, reading and making sets."""
