"""Optimisers that run the derived gradient."""
