"""Stage 2: what names refer to, and which functions the compiler reaches."""
