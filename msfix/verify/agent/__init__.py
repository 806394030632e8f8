"""The code that runs in the user's interpreter.

It needs only MindSpore and NumPy, works on Python 3.7, never forks, and imports nothing from the rest of msfix.
"""
