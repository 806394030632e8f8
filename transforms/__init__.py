"""One module for each rule. Each offers its rule as RULE."""
