"""Formulas as written: the tree, its parser and printers, and the bridge to SymPy."""
