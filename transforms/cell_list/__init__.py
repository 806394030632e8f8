"""Layers that no Cell registers, so that their Parameter names collide."""

from msfix.rule import Rule

from . import plain_container, twin_networks

RULE = Rule(
    name="cell-list",
    summary="layers with equal Parameter names: in a plain list or dict, or in two separate networks",
    explanation="A Parameter gets a unique name from the Cell that holds its layer. In a plain container, or in a "
    "network that no Cell holds, it keeps a name such as `weight`, and the compiler rejects two of those in one graph. "
    "In either mode, the layers in a plain container are neither trained nor saved.",
    symptom="its name 'weight' already exists. Please set a unique name for the parameter.",
    patterns=(plain_container.PATTERN, twin_networks.PATTERN),
)
