"""The long run of the generated programs: python -m tests.tools.campaign STATIC EAGER GRAPH [TARGET [SEED]]"""

import sys
import tempfile
from pathlib import Path

from ..harness.compilers import NEWEST, Target
from ..harness.properties import checked_fix, faults, sample


def main(static, eager, graph, version="2.10", seed="0"):
    target, results, wrong = Target(version), {}, {}
    sources = sample(int(static), int(seed))
    for source in sources:
        try:
            results[source] = checked_fix(source, **target.options)
        except Exception as error:
            wrong[source] = repr(error)
    changed = [(source, result) for source, result in results.items() if result.fixed]
    settled = [(source, result) for source, result in changed if not result.remaining]
    print(
        f"{len(sources)} programs for {target}: {len(changed)} rewritten, {len(settled)} of them with no finding left"
    )
    # The end of the sample is the more varied, since Hypothesis starts with simple programs.
    run_eagerly, compiled = dict(changed[::-1][: int(eager)]), dict(settled[::-1][: int(graph)])
    wrong |= faults(run_eagerly, NEWEST) | faults(compiled, NEWEST, target)
    print(f"{len(run_eagerly)} compared in PyNative mode, {len(compiled)} compiled: {len(wrong)} faults")
    folder = Path(tempfile.mkdtemp(prefix="msfix-campaign-")) if wrong else None
    for number, source in enumerate(sorted(wrong, key=len)):
        (folder / f"{number}.py").write_text(source, "utf-8")
        (folder / f"{number}.txt").write_text(wrong[source], "utf-8")
    sys.exit(f"The programs, shortest first, are in {folder}" if wrong else 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
