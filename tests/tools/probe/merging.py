"""Joins the answers of all compilers into the rows of the catalog."""

import itertools
import re
from collections import defaultdict

from msfix.compilers import RUN, VERSIONS, Compiler, between, describe
from msfix.graph.framework import canonical

from .python_samples import form, samples

# The compiler's words for a call that fails whatever its operands are.
CAUSES = {
    "missing": r"has no attribute|cannot get attributes|Failed to compile in GRAPH_MODE|not supported in jit|"
    r"As a deprecated Tensor method",
    "keyword": r"unexpected keyword|parameter type for python primitive",
    "arguments": r"parameters number|number of provided|Miss argument|Multiply values|inputs number",
    "no_kernel": r"Kernel select failed",
}


def words(compilers):
    """A version that was not run gets what holds for the run versions on both sides of it."""
    found = Compiler(0)
    for name in compilers:
        found |= VERSIONS.get(name, Compiler.STRICT)
    for older, newer in itertools.pairwise(RUN):
        if older in compilers and newer in compilers:
            found |= between(older, newer)
    return describe(found)


def _by_name(answers):
    rows = defaultdict(dict)
    for compiler, names in answers.items():
        for name, answer in names.items():
            if answer:
                rows[name][compiler] = answer
    return rows


def _agreed(answers, key):
    """The one value that every compiler gave, or ""."""
    values = {answer.get(key, "") for answer in answers}
    return values.pop() if len(values) == 1 else ""


def apis(raw):
    observed = _by_name(raw["examples"])
    described = _by_name(raw["tables"])
    del described["forbidden"]
    rows = {name: _api(name, tables, observed[name]) for name, tables in described.items()}
    called = _by_name(raw["python"])
    for name, calls in itertools.groupby(samples(), key=lambda sample: sample[0]):
        answers = [answer for _, call in calls for answer in called[call].values()]
        effect = "writes" if any(answer["effect"] == "writes" for answer in answers) else "pure"
        rows[name] = {"exists": words(RUN), "effect": effect, "result": _agreed(answers, "result")}
    return {name: {key: value for key, value in row.items() if value and value != "none"} for name, row in rows.items()}


def _api(name, tables, observed):
    seen = observed.values()
    is_steady = not any(each["result_varies"] for each in tables.values())
    signatures = defaultdict(list)
    for version, table in tables.items():
        signatures[tuple(dict.fromkeys(map(_positional, table["signatures"])))].append(version)
    return {
        "exists": words(tables),
        "deprecated": words([version for version, table in tables.items() if table["deprecated"]]),
        "no_gradient": words([version for version, answer in observed.items() if answer.get("no_gradient")]),
        "effect": _effect(name, tables.values(), seen),
        "result": _agreed(seen, "result") if is_steady else "",
        "items": _agreed(seen, "items") if is_steady else "",
        "shape": _agreed([each for each in seen if "shape" in each], "shape"),
        "dtype": _agreed([each for each in seen if "dtype" in each], "dtype"),
        "signatures": {words(versions): list(overloads) for overloads, versions in signatures.items() if overloads},
    }


def _positional(signature):
    names = itertools.takewhile(lambda each: not each.startswith("*"), signature)
    return " ".join(each.partition("=")[0] for each in names)


def _effect(name, tables, seen):
    """Pure takes a run that showed no effect, and no sign of one in any version's tables."""
    effects = {each["effect"] for each in (*tables, *seen)}
    parameters = {each.partition("=")[0] for table in tables for overload in table["signatures"] for each in overload}
    if "writes" in effects or name.endswith("_"):
        return "writes"
    if "random" in effects or parameters & {"seed", "generator"}:
        return "random"
    if "pure" not in effects or "wraps" in effects:
        return ""
    if "training" in parameters or any(each["result"] == "None" for each in seen):
        return ""
    return "pure unless in place" if "inplace" in parameters else "pure"


def forbidden(tables):
    rows = defaultdict(list)
    for version, table in tables.items():
        for path in table["forbidden"]:
            rows[_public(path)].append(version)
    return {name: words(versions) for name, versions in rows.items() if "._" not in name}


def _public(path):
    """Users know "mindspore.common.tensor.Tensor.assign_value" as "mindspore.Tensor.assign_value"."""
    owner, _, last = path.rpartition(".")
    return f"{canonical(owner)}.{last}" if owner.rpartition(".")[2].lstrip("_")[0].isupper() else canonical(path)


def calls(raw):
    """For each function or method, its calls and the compilers that give each verdict."""
    rows = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for name, compilers in _by_name(raw["methods"]).items():
        for compiler, forms in compilers.items():
            for call, outcome in forms.items():
                verdicts = rows[name][call[call.index("(") + 1 : -1]]
                verdicts[_verdict(outcome)].append(compiler)
                if outcome.get("function"):
                    verdicts["function"].append(compiler)
    called = _by_name(raw["python"])
    for name, call in samples():
        for compiler, outcome in called[call].items():
            rows[name][form(call)][_verdict(outcome)].append(compiler)
    return {
        name: {key: {verdict: words(where) for verdict, where in verdicts.items()} for key, verdicts in forms.items()}
        for name, forms in rows.items()
    }


def _verdict(outcome):
    verdict, _, message = outcome["verdict"].partition(": ")
    return next((cause for cause, pattern in CAUSES.items() if re.search(pattern, message)), verdict)
