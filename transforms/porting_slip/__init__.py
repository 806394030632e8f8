"""Slips that come with porting a model from PyTorch."""

from msfix.rule import Rule

from . import bare_attribute, bprop_arity, bprop_result, forward_method, missing_self, missing_super, torch_call

RULE = Rule(
    name="porting-slip",
    summary="`forward` for `construct`, a missing `self` or `super().__init__()`, a misfit `bprop`, or a PyTorch call",
    explanation="These fail in both modes, but the compiler's message points into the framework and not at the slip.",
    symptom="For 'Cell', the method 'construct' is not defined.",
    patterns=(
        forward_method.PATTERN,
        missing_self.PATTERN,
        missing_super.PATTERN,
        bare_attribute.PATTERN,
        torch_call.PATTERN,
        bprop_arity.PATTERN,
        bprop_result.PATTERN,
    ),
)
