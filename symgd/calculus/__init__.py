"""Derivative rules, and the working that applies them."""
