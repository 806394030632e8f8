"""From a MindSpore error log to the user's line and its rule."""
