"""Commands that measure msfix or generate its docs. Run each from the root with `python -m`."""
