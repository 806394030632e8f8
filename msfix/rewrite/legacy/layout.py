"""Moving code to another indentation. libcst does it, because it leaves the inside of strings alone."""


def indent(code: str, prefix: str) -> str:
    """Whole statements, written at the margin, with `prefix` before each line."""
    if "\n" not in code or not prefix:
        return prefix + code
    import libcst

    module = libcst.parse_module(f"pass\n{code}\npass\n")
    lines = module.code_for_node(libcst.IndentedBlock(module.body, indent=prefix)).split("\n")[2:-2]
    return "\n".join(new if old else old for old, new in zip(code.split("\n"), lines, strict=True))


def dedent(code: str, prefix: str) -> str:
    """Whole statements whose lines after the first are indented by `prefix`, at the margin."""
    if "\n" not in code or not prefix:
        return code
    import libcst

    module = libcst.parse_module(f"if 1:\n{prefix}pass\n{prefix}{code}\n{prefix}pass\n")
    block = libcst.ensure_type(libcst.ensure_type(module.body[0], libcst.If).body, libcst.IndentedBlock)
    return "\n".join("".join(map(module.code_for_node, block.body)).split("\n")[1:-2])


def indent_expression(code: str, prefix: str) -> str:
    return indent(f"({code})", prefix)[len(prefix) + 1 : -1]


def dedent_expression(code: str, prefix: str) -> str:
    return dedent(f"({code})", prefix)[1:-1]
