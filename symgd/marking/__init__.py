"""One answer against a key."""
