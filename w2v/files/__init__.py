"""Reading and writing any path: local, compressed, a pipe or a URL."""
