"""Text, read once into a vocabulary and a stream of ids."""
