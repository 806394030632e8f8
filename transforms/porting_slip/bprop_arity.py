"""`bprop` does not take the inputs of `construct`, then its output and that output's gradient."""

from collections.abc import Iterator

from msfix.analysis.survey import Survey
from msfix.graph.scopes import Class
from msfix.rule import Pattern, Problem

from .bprops import input_counts, pairs


def check(cls: Class, code: Survey) -> Iterator[Problem]:
    for pair in pairs(code, cls):
        if not any(count + 2 in input_counts(pair.bprop) for count in input_counts(pair.construct)):
            expected = ", ".join([*(parameter.arg for parameter in pair.construct.positional), "out", "dout"])
            message = f"`bprop` must take `({expected})` to fit `construct`."
            yield Problem(pair.bprop.node, message, certain=pair.is_differentiated(code), scope=pair.bprop)


PATTERN = Pattern(
    triggers=(Class,),
    check=check,
    advice="Give it each input of `construct`, then the output, then the output's gradient, used or not.",
    messages=(
        "function 'bprop' of Primitive or Cell requires",
        "number of parameters of bprop",
        r"bprop\(\) (takes|missing) \d+",
    ),
)
