"""Slips that come with porting a model from PyTorch or NumPy."""

from msfix.rule import Rule

from . import (
    bare_attribute,
    bare_gradient,
    bprop_arity,
    bprop_result,
    forward_method,
    missing_self,
    missing_super,
    numpy_keyword,
    torch_call,
)

RULE = Rule(
    name="porting-slip",
    summary="`forward` for `construct`, a missing `self` or `super()`, a misfit `bprop`, or another library's call",
    explanation="Most fail in both modes, but the compiler's message points into the framework and not at the slip.",
    symptom="For 'Cell', the method 'construct' is not defined.",
    patterns=(
        forward_method.PATTERN,
        missing_self.PATTERN,
        missing_super.PATTERN,
        bare_attribute.PATTERN,
        torch_call.PATTERN,
        numpy_keyword.PATTERN,
        bprop_arity.PATTERN,
        bprop_result.PATTERN,
        bare_gradient.PATTERN,
    ),
)
