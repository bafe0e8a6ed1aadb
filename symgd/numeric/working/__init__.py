"""Runs and fits written out as checked steps."""
