"""How well each method does on a user's own labelled photos."""
