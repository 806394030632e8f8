"""Stage 3: facts about one function, shared by all rules."""
