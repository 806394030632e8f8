"""What the two runs come to."""

from collections.abc import Collection
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from ..logs.reading import Failure
from .runs import Options, Run


class Verdict(Enum):
    SAME = "same"
    NO_REFERENCE = "no reference"
    DIFFERS = "differs"
    STILL_FAILS = "still fails"
    NOTHING_COMPARED = "nothing compared"


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    reason: str
    differences: list[str] = field(default_factory=list)
    failure: Failure | None = None


def judge(old: Run, new: Run, rewritten: Collection[Path], options: Options) -> Judgement:
    def nothing(why: str) -> Judgement:
        return Judgement(Verdict.NOTHING_COMPARED, f"{options.script.name} {why}")

    changed = {path.resolve() for path in rewritten}
    if new.error and old.error == new.error and not new.fails_in_network:
        return nothing(f"itself does not run: {old.error}")
    if new.error:
        when = "In the export to MindIR" if new.has_failed_to_export else "In graph mode"
        return Judgement(Verdict.STILL_FAILS, f"{when}, {new.error}", failure=new.failure)
    if not new.calls:
        return nothing("calls no Cell, gradient function or jit function.")
    if changed & new.bypassed or (changed and not changed & new.files):
        return nothing("does not import the rewritten files, or does so by their absolute path.")
    if old.fails_in_network:
        reason = "The rewrite runs in graph mode. No reference exists, since the original fails in PyNative mode"
        return Judgement(Verdict.NO_REFERENCE, f"{reason}: {old.error}")
    if old.error:
        return nothing(f"fails in PyNative mode, outside its networks: {old.error}")
    reason = (
        f"Compared {new.calls} call(s) and {new.parameters} Parameter(s), with a tolerance of {options.tolerance:g}."
    )
    if options.is_strict:
        reason += f" Exported {new.exported} Cell(s) to MindIR, and compared the loaded files too."
    if old.was_stopped:
        reason += f" The script was stopped after {options.steps} step(s); --steps sets that."
    return Judgement(Verdict.DIFFERS if new.differences else Verdict.SAME, reason, new.differences)
