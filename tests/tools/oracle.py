"""Count the false errors on MindSpore's own syntax tests.

    python -m tests.tools.oracle FOLDER --target 2.2

FOLDER holds tests of that release, such as its tests/syntax and tests/st/graph_syntax. They are read, never run.
A test should pass unless it is skipped, expects an exception, or stays in PyNative mode. It counts against msfix if
an error lies in the test, or in a function or class of the same file that the test uses.
"""

import argparse
import ast
import json
import re
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

NOT_MEANT_TO_PASS = re.compile(r"pytest\.raises|assertRaises|mark\.(skip|xfail)|^\s*except\b", re.M)
COMPILES = re.compile(r"GRAPH_MODE|\bjit\b|ms_function|\.compile\(")


def errors_by_file(folder, target):
    command = [sys.executable, "-m", "msfix", "--format", "json", "--target", target, "."]
    findings = json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=False).stdout)
    errors = defaultdict(list)
    for finding in findings:
        if finding["severity"] == "error":
            errors[folder / finding["path"]].append(finding)
    return errors


def passing_tests(path):
    """Yield each test that should pass, with the top-level definitions that it uses."""
    try:
        tree = ast.parse(path.read_bytes())
    except SyntaxError:
        return
    definitions = {each.name: each for each in tree.body if isinstance(each, ast.FunctionDef | ast.ClassDef)}
    preamble = "\n".join(ast.unparse(each) for each in tree.body if each not in definitions.values())
    for name, test in definitions.items():
        if name.startswith("test_"):
            used = _used_by(test, definitions)
            text = "\n".join(map(ast.unparse, used))
            is_eager = "PYNATIVE_MODE" in preamble + text and not COMPILES.search(text)
            if not is_eager and not NOT_MEANT_TO_PASS.search(ast.unparse(test)) and "pytest.raises" not in text:
                yield name, used


def _used_by(test, definitions):
    used = [test]
    for definition in used:
        nodes = list(ast.walk(definition))
        inner = {each.name for each in nodes if isinstance(each, ast.FunctionDef | ast.ClassDef)}
        names = {each.id for each in nodes if isinstance(each, ast.Name)} - inner
        used += [each for name, each in definitions.items() if name in names and each not in used]
    return used


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--target", required=True)
    options = parser.parse_args()
    errors = errors_by_file(options.folder, options.target)
    total, blamed, rules = 0, 0, Counter()
    for path in sorted(options.folder.rglob("test_*.py")):
        for name, used in passing_tests(path):
            found = [e for e in errors[path] if any(each.lineno <= e["line"] <= each.end_lineno for each in used)]
            total += 1
            blamed += bool(found)
            rules.update({error["rule"] for error in found})
            for error in found:
                print(f"{path}:{error['line']}: {name}: [{error['rule']}] {error['message']}")
    print(", ".join(f"{rule} {count}" for rule, count in rules.most_common()))
    print(f"{options.target}: {blamed} of {total} tests that should pass get an error ({blamed / max(total, 1):.1%})")


if __name__ == "__main__":
    main()
