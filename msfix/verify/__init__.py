"""Run the original and the rewritten code, and compare what they compute."""
