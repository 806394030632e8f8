"""Stage 5: run the rules, apply their fixes and look again."""
