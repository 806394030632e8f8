"""Stage 4: a rule's repair becomes text edits."""
