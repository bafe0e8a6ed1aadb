"""Exact and certified real algebra, shared by the solver and the verifier."""
