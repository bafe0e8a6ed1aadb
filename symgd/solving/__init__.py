"""Case splits, and proofs of optimality."""
