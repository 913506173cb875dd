"""How each kind of set is scored."""
