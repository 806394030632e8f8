"""Layers that no Cell registers, so that their Parameter names collide or their gradients are lost."""

from msfix.rule import Rule

from . import plain_container, sequential_part, twin_networks

RULE = Rule(
    name="cell-list",
    summary="layers in a plain list or dict, in two separate networks, or in a slice of a SequentialCell",
    explanation="A Parameter gets a unique name from the Cell that holds its layer. In a plain container, or in a "
    "network that no Cell holds, it keeps a name such as `weight`, and the compiler rejects two of those in one graph. "
    "In either mode, the layers in a plain container are neither trained nor saved. Those in a slice of a "
    "SequentialCell get no gradient in graph mode.",
    symptom="its name 'weight' already exists. Please set a unique name for the parameter.",
    patterns=(plain_container.PATTERN, twin_networks.PATTERN, sequential_part.PATTERN),
)
