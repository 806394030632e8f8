"""A generator's body becomes a loop at the place that consumes it. The generator itself stays, for other callers."""

from msfix.rule import Rule

from . import collected, first_hit, for_loop, listed, passed_on, stepped, summed, trampoline, unused, yielding_entry

RULE = Rule(
    name="generator",
    summary="a generator used by graph code",
    explanation="The compiler has no `yield`. The generator's body is written out at the place that consumes it, which "
    "keeps the order of all steps and also works when a Tensor decides how many values there are. One that only lists "
    "its values becomes a tuple, and one that is stepped with `next` keeps its state in variables. A trampoline, in "
    "which a generator yields its own next call, becomes a plain function. The generator stays for other callers.",
    symptom="Unsupported expression 'Yield'.",
    # The first pattern that takes a use of a generator keeps it.
    patterns=(
        listed.PATTERN,
        for_loop.PATTERN,
        summed.PATTERN,
        first_hit.PATTERN,
        collected.PATTERN,
        stepped.PATTERN,
        trampoline.PATTERN,
        passed_on.PATTERN,
        unused.PATTERN,
        yielding_entry.PATTERN,
    ),
    every_target=True,
    order=20,
)
