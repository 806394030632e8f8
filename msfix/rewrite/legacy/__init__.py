"""The editor of the rules that have no patterns yet."""
