"""A number from `random` or `np.random`, which the compiler draws once."""

import ast
from collections.abc import Iterator

from msfix.analysis import interpreter
from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.graph.framework import words
from msfix.graph.referents import Instance, made_by
from msfix.graph.scopes import last_name
from msfix.rule import Pattern, Problem

_MODULES = ("random", "numpy.random")
# For each way to draw, MindSpore's function that does it in every step.
_COUNTERPARTS = {
    **dict.fromkeys(words("random rand random_sample uniform"), "ops.uniform"),
    **dict.fromkeys(words("randn normal standard_normal gauss normalvariate"), "ops.standard_normal"),
    **dict.fromkeys(words("randint randrange integers choice choices"), "ops.randint"),
    **dict.fromkeys(words("shuffle permutation sample"), "ops.shuffle"),
    **dict.fromkeys(words("binomial multinomial"), "ops.multinomial"),
    **dict.fromkeys(words("beta betavariate gamma gammavariate dirichlet"), "ops.random_gamma"),
}
# All other functions of those modules, and all other methods of their generators, draw.
_NO_DRAWS = words("seed getstate setstate get_state set_state default_rng spawn")


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    name = last_name(call.func)
    is_draw = name.islower() and name not in _NO_DRAWS
    if is_draw and (_draws_from_module(code, call) or _draws_from_generator(code, call)):
        counterpart = _COUNTERPARTS.get(name, "a random operation of mindspore.ops")
        message = f"The compiler runs {code.quote(call.func)} once, so every step silently gets the same number."
        yield Problem(call, message, advice=f"Draw with {counterpart}, or outside the network and pass the value in.")


def _draws_from_module(code: Survey, call: ast.Call) -> bool:
    """A function that sets the seed first gets the same numbers in PyNative mode too."""
    module = interpreter.host_function(code, call).rpartition(".")[0]
    seeds = (each for each in code.nodes(ast.Call) if interpreter.host_function(code, each) == f"{module}.seed")
    return module in _MODULES and not any(each.args for each in seeds)


def _draws_from_generator(code: Survey, call: ast.Call) -> bool:
    """Whether this is a method of something like `np.random.default_rng()`, which is not seeded anew for each call."""
    owners = code.resolve(call.func.value) if isinstance(call.func, ast.Attribute) else []
    generators = (
        each for each in owners if isinstance(each, Instance) and made_by(each).rpartition(".")[0] in _MODULES
    )
    return any(each.scope is not code.scope or not (each.call and each.call.args) for each in generators)


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Draw with a random operation of mindspore.ops, or outside the network and pass the value in.",
    # One call alone cannot tell.
    fails=Compiler(0),
    warns=Compiler.ALL,
)
