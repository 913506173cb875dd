"""Scoring vectors on sets of human judgements."""
