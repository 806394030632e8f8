"""Stage 1: paths become source text, and edited text goes back to its file."""
