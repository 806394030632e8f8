"""A Cell that graph code builds, changes, walks or takes as an input."""

from msfix.rule import Rule

from . import attribute_store, built_from_tensor, cell_as_input, setter, walking_cells, walking_parameters

RULE = Rule(
    name="cell-in-graph",
    summary="a Cell that is built, changed or walked inside the graph, or passed as its input",
    explanation="The network's structure is fixed when it is compiled. A layer can be built inside the graph only from "
    "constants, and its attributes, its training flag and its list of Parameters are out of reach there.",
    symptom="When creating an instance of 'Shift', all arguments are required to be constants",
    patterns=(
        built_from_tensor.PATTERN,
        attribute_store.PATTERN,
        setter.PATTERN,
        walking_parameters.PATTERN,
        walking_cells.PATTERN,
        cell_as_input.PATTERN,
    ),
)
