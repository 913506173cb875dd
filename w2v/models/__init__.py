"""The models that turn a corpus into vectors."""
