"""Belief networks: nodes, queries, files, pictures and learning."""
