"""Measures MindSpore and writes msfix/catalog. Only `__main__` and `merging` run outside a compiler's Python."""
