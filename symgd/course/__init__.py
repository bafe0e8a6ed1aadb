"""Sheets of problems, their variants, and grading a class."""
