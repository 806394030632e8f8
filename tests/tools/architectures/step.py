"""A script as a user would give it to --verify: python step.py {pynative|graph} NAME, beside the package."""

import sys

from worker import load_library, steps

mode, name = sys.argv[1:]
for step, numbers in steps(load_library("."), mode, name):
    print(step, numbers)
