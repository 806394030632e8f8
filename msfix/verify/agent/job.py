"""What msfix asks of one run. It crosses between the two interpreters as JSON."""

from typing import List, NamedTuple

# Begins a difference that an exported file shows.
MINDIR_LABEL = "the MindIR of"


class Job(NamedTuple):
    # "pynative" or "graph".
    mode: str
    # The script's path, or "-m" and a module, and then its arguments.
    command: List[str]
    # The folders that hold the user's code.
    folders: List[str]
    # The folders in which a write reaches no file of the user's, and the mirror that takes all other writes.
    disposable: List[str]
    mirror: str
    # The file that the run reports to. It is created as soon as MindSpore is imported.
    report: str
    tolerance: float
    # Stop before a network is called once more than `steps`, or, where it is not 0, after this many `calls` in all.
    steps: int
    calls: int = 0
    # The file of the reference run's results. That run writes it, and the others compare themselves with it.
    recording: str = ""
    is_reference: bool = False
    # Whether the outermost Cells are exported to MindIR, and the files' results compared too.
    exports: bool = False
    # What to try on the parts of the networks when the script has ended: "value", "gradient", "export".
    stages: List[str] = []
    # The file in which the trials and the causes are noted, and the time that one trial may take.
    journal: str = ""
    trial_seconds: float = 0
