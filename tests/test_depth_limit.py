"""A recursion on a Python int is reported from the depth at which the compiler gives up."""

import pytest

import msfix

EARLY_RETURN = "if times == 0:\n        return x\n    return repeat(x + 1, times - 1)"
EITHER_OR = "return x if times == 0 else repeat(x + 1, times - 1)"
PROGRAM = """
import mindspore as ms
from mindspore import context, nn, set_recursion_limit
{setting}

def repeat(x, times):
    {body}

class Net(nn.Cell):
    def construct(self, x):
        return repeat(x, {depth})
"""


@pytest.mark.parametrize(
    ("setting", "body", "depth", "is_reported"),
    [
        ("", EARLY_RETURN, 320, False),
        ("", EARLY_RETURN, 400, True),
        ("", EITHER_OR, 480, False),
        ("", EITHER_OR, 520, True),
        ("ms.set_recursion_limit(5000)", EARLY_RETURN, 1500, False),
        ("set_recursion_limit(recursion_limit=5000)", EARLY_RETURN, 2000, True),
        ("context.set_context(mode=0, max_call_depth=5000)", EARLY_RETURN, 1500, False),
        ("ms.set_context(max_call_depth=int(input()))", EARLY_RETURN, 9000, False),
        ("ms.set_context(max_call_depth=100)", EARLY_RETURN, 50, True),
        ("import sys; sys.setrecursionlimit(5000)", EARLY_RETURN, 400, True),
    ],
)
def test_the_limit_that_the_program_sets(setting, body, depth, is_reported):
    findings = msfix.check(PROGRAM.format(setting=setting, body=body, depth=depth), select=["recursion"])
    assert bool(findings) == is_reported
