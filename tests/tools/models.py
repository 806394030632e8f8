"""What becomes of realistic models on real compilers: python -m tests.tools.models {studied|held_out} [TARGET...]"""

import re
import sys
from collections import Counter

import msfix

from ..harness.compilers import Target, fault, run
from ..harness.fixtures import FOLDER


def judge(result, reference, before, after):
    if not fault(before, reference):
        return "false error" if any(each.severity == "error" for each in result.fixed + result.remaining) else "works"
    if not fault(after, reference):
        return "repaired"
    # Where the compiler names no line of the model, any finding counts.
    lines = {int(line) for line in re.findall(r"In file \S+model\.py[:(](\d+)", after.get("error", ""))}
    if not result.remaining:
        return "missed"
    return (
        "diagnosed"
        if not lines or any(each.line in lines for each in result.remaining)
        else "diagnosed at another line"
    )


def main(group, *versions):
    models = {path.stem: path.read_text("utf-8") for path in sorted((FOLDER / "models" / group).glob("*.py"))}
    for target in map(Target, versions or ("2.10", "1.9")):
        results = {name: msfix.fix(source, unsafe=True, **target.options) for name, source in models.items()}
        texts = [text for name, source in models.items() for text in (source, results[name].source)]
        answers = run(
            target, [*((each, "pynative", 30) for each in models.values()), *((each, "graph", 30) for each in texts)]
        )
        verdicts = {}
        for name, source in models.items():
            reference, after = answers[source, "pynative", 30], answers[results[name].source, "graph", 30]
            runs = "result" in reference
            verdicts[name] = (
                judge(results[name], reference, answers[source, "graph", 30], after)
                if runs
                else "fails in PyNative mode"
            )
            if verdicts[name] in ("missed", "false error", "diagnosed at another line"):
                print(
                    f"  {name}: {verdicts[name]}", re.findall(r"^\w*Error: .{0,150}", after.get("error", ""), re.M)[-1:]
                )
        print(target, dict(Counter(verdicts.values())))


if __name__ == "__main__":
    main(*sys.argv[1:])
