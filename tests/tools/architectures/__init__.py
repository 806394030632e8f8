"""msfix on the transformer architectures of mindnlp, which were written for PyNative mode."""
