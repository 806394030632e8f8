"""The rules' shapes, nested and combined, with what breaks codemods.

In every program `x` is a float32 vector, `n` a small int32 Tensor, and `self.tick` a side effect that logs its order.
"""

import re
import textwrap
from itertools import count

from hypothesis import strategies as st

# Names that rewrites like to pick, so that they clash.
NAMES = ["result", "value", "item", "index", "step", "total", "depth", "first_n", "values", "found", "rows", "k"]
PROGRAM = """import mindspore as ms
from mindspore import Parameter, Tensor, nn{ops}


{helpers}class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.log = Parameter(Tensor(0.0, ms.float32), name="log", requires_grad=False)
        self.table = Parameter(Tensor([[0.0] * 3] * 4, ms.float32), name="table")

    def tick(self, value, mark):
        ms.ops.assign(self.log, self.log * 0.5 + mark)
        return value

{methods}    def construct(self, x, n):
{body}
        return x{results}


def main():
    net = Net()
{gradient}    inputs = ([1.0, -0.5, 2.0], 3), ([-1.0, 0.5, -2.0], 0)
    calls = [net(Tensor(x, ms.float32), Tensor(n, ms.int32)) for x, n in inputs]
    return calls, net.log, net.table
"""


def indent(text):
    return textwrap.indent(text, "    ")


class Writer:
    def __init__(self, pick):
        self.pick = pick
        self.helpers, self.methods, self.results = [], [], []
        self._free = self.shuffled(NAMES)
        self._numbers = count(1)
        self.has_scatter = False

    def shuffled(self, items):
        left = list(items)
        return [left.pop(self.pick(*range(len(left)))) for _ in items]

    def name(self):
        return self._free.pop() if self._free else f"v{next(self._numbers)}"

    def vector(self, a="x", effects=True):
        forms = ["{} * 0.5", "{} + 1", "1 - {}", "-{}", "{0} if {0}.ndim == 1 else -{0}", "({} +\n    0.25)", "{}"]
        return self.pick(*forms, *[f"self.tick({{}}, {next(self._numbers)})"] * effects).format(a)

    def block(self, depth=0):
        shapes = [
            self.delete,
            self.generator,
            self.schedule,
            self.recursion,
            self.loop,
            self.branch,
            self.sugar,
            self.scatter,
        ]
        parts = [
            self.pick(*shapes, *[self.nested] * (depth < 2))(depth) for _ in range(self.pick(1, 2) if not depth else 1)
        ]
        return "\n".join(parts)

    def nested(self, depth):
        return (
            self.pick("for _ in range(2):", "if x.ndim == 1:", "if x.sum() > 0:") + "\n" + indent(self.block(depth + 2))
        )

    def delete(self, depth):
        a, b = self.name(), self.name()
        index = self.pick("0", "-1", "1", "-2", "1:3", ":1", "-2:", "2:1", "x.ndim", "-x.ndim")
        alias = self.pick("", "", f"{b} = {a}; ")
        return self.pick(
            f"{a} = {self.vector()}; x = x + {a}; del {a}",
            f"{a}, {b} = x, x * 2\nx = {a} - {b}\ndel ({a},\n    {b})",
            f"{a} = [x, x * 2, x * 3, -x]\n{alias}del {a}[{index}]\nx = {a}[0] + {a}[-1] * len({a})",
            f"{a} = [x, x * 2]\n{b} = {a}\ndel {a}[0]\nx = {b}[0]",
            f"{a} = {{'p': x, 'q': -x}}\ndel {a}['p']\nx = {a}['q'] * len({a})",
        )

    def generator(self, depth):
        function, own, target = f"stream{next(self._numbers)}", self.pick(*NAMES[:-1]), self.name()
        value = self.vector(own)
        finite = [
            f"for k in range({self.pick('0', '2', '3', '3, 0, -1')}):\n    {own} = {own} + k\n    yield {value}",
            f"yield {value}\nif gain > 1:\n    return\nyield {own} * gain",
            f"for k in range(3):\n    if k == gain:\n        return\n    yield {value}\nyield {own}",
            f"yield from ({own}, {own} * gain)\nyield {value}",
        ]
        body = self.pick(*finite, f"while {own}.abs().sum() > 1:\n    yield {value}\n    {own} = {own} * 0.25")
        self.methods.append(f"def {function}(self, {own}, gain=2):\n{indent(body)}")
        call = f"self.{function}({self.vector()}{self.pick('', ', 1', ', gain=1')})"
        leave = self.pick(
            "",
            "",
            *(f"if {test}:\n    {jump}\n" for test in ("x.sum() > 2", "x.ndim == 1") for jump in ("break", "continue")),
        )
        use = indent(f"{leave}x = x * 0.5 + ({self.vector(target)})")
        position = self.name()
        return self.pick(
            f"x = x + len([{self.vector(target)} for {target} in {call}{self.pick('', ' if x.ndim == 1')}])",
            f"{position} = {call}\nx = {self.vector()}\nfor {target} in {position}:\n{use}",
            f"x = x + next({call}, x)",
            f"for {target} in {call}:\n{use}",
            f"for {position}, {target} in enumerate({call}):\n{use}\n    x = x + {position}",
            f"for {target}, {position} in zip({call}, (1, 2)):\n{use}",
            f"for {position}, {target} in zip((1, 2), {call}):\n{use}",
            f"x = ({self.vector()}) + sum({call})",
            f"x = x + len(list({call}))",
            f"x = x + sum(({self.vector(own)}) * 2 for {own} in {call}{self.pick('', ' if x.ndim == 1')})",
        )

    def schedule(self, depth):
        function, own, stream = f"rates{next(self._numbers)}", self.pick(*NAMES[:-1]), self.name()
        header = self.pick("while True:", "for k in range(9):", "for k in (1, 2, 3, 4, 5, 6):")
        lines = self.shuffled([f"yield {self.vector(own)}", f"{own} = {self.vector(own)}"])
        self.methods.append(f"def {function}(self, {own}):\n" + indent(f"{header}\n" + indent("\n".join(lines))))
        use = self.pick(f"x = x * 0.5 + next({stream})", f"x = next({stream}) - ({self.vector()})")
        rounds = self.pick(f"for _ in range(3):\n{indent(use)}", f"{use}\n{use}")
        return f"{stream} = self.{function}({self.vector()})\n{rounds}"

    def recursion(self, depth):
        function, own = f"fold{next(self._numbers)}", self.pick(*NAMES)
        test = self.pick("n <= 0", "n == 0", "n < 1", "not n > 0")
        given = self.pick(f"{own}, n - 1", f"{self.vector(own)}, n - 1", f"n=n - 1, {own}={own}", f"{own}, n // 2")
        call = f"self.{function}({given})"
        rest = self.pick(
            f"return {call}",
            f"if n > 1:\n    return {call}\nreturn self.{function}(-{own}, n - 1)",
            f"return {call} * 0.5 + n",
            f"return ({self.vector(own)}) - {call}",
            f"inner = {call}\nreturn ({self.vector('inner')}) * 0.5 - {own}",
            f"self.tick({own}, 7)\nreturn {call} * 0.5 + 1",
        )
        base = self.pick(own, f"{own} * 2", self.vector(own))
        body = self.pick(
            f"if {test}:\n    return {base}\n{rest}",
            f"if {test}: return {base}\nelse:\n{indent(rest)}",
            f"return ({base}) if {test} else {call} + 1",
            f"if n < 2:\n    return {own} * n\n"
            f"return self.{function}({own}, n - 1) * 0.5 - self.{function}({own}, n - 2)",
        )
        self.methods.append(f"def {function}(self, {own}, n):\n{indent(body)}")
        return f"x = self.{function}({self.vector()}, n)"

    def loop(self, depth):
        counter, total = self.name(), self.name()
        start, test, move = self.pick(
            (0, "<", "+= 1"), (0, "<", f"= {counter} + 2"), (4, ">", "-= 1"), (-2, "<=", "+= 1")
        )
        use = self.pick(
            f"x = x + {counter}",
            f"x = x - {counter} / 4",
            f"x = ({counter} % 2) * x + 1",
            f"x = x * 0.5 + -{counter} * 0.5",
            "pass",
        )
        grow = self.pick(
            f"{total} += x",
            f"{total} = {total} * 0.5 + x.sum()",
            f"{total} = {total} + {counter} * 3",
            f"{total} -= n",
            f"{total} = {total} + n * {counter}",
        )
        if not depth:
            self.results += [total, counter]
        lines = self.shuffled([f"{counter} {move}", use, grow])
        header = self.pick(*[f"while {counter} {test} n:"] * 2, f"while True:\n    if not {counter} {test} n: break")
        return f"{counter} = {start}\n{total} = {self.pick(0, 1, -1, 0.5)}\n{header}\n" + indent("\n".join(lines))

    def branch(self, depth):
        a, number = self.name(), self.pick("0", "1", "-2", "0.5")
        value = self.pick("x.sum()", "x * 2", "x.sum() / 2", self.vector())
        return (
            self.pick(
                f"{a} = ({value}) if x.sum() > 0 else {number}",
                f"{a} = {number}\nif n > 1:\n    {a} = {value}",
                f"if n > 1:\n    {a} = {number}\nelse:\n    {a} = {value}",
                f"{a} = {number}\nfor _ in range(2):\n    if x.sum() > {a}:\n        {a} += 1",
                f"{a} = 3 if n > 1 else 1\nx = x * ({a} - {number})",
            )
            + f"\nx = x + {a}"
        )

    def scatter(self, depth):
        if self.has_scatter:
            return "x = x + 1"
        self.has_scatter = True
        operator = self.pick("ms.ops.ScatterAdd()", "ms.ops.ScatterSub(use_locking=True)", "ms.ops.scatter_add")
        return f"x = {self.pick('x * 2 + ', '')}{operator}(self.table, n, {self.vector()}).sum(axis=0)"

    def sugar(self, depth):
        a, b, value = self.name(), self.name(), self.vector()
        return self.pick(
            f"if x.ndim {self.pick('==', '!=')} 1 and ({a} := {value}).ndim:\n    x = {a} + 1",
            f"x = ({self.vector()}) + ({a} := {value}) * {a}",
            f"for {a} in (1, 2):\n    if {a} == {self.pick(2, 3)}: break\n    x = {value}\nelse:\n    x = x - 3",
            f"{a} = [({value}) + {b} + n for {b} in range(2) for n in range({b} + 1)]\nx = {a}[-1] + n",
            f"{a}, *{b} = x, x * 2, {self.pick('x', '-x')}\nx = (*{b}, {a})[1]",
            f"if {self.pick('any', 'all')}({a} > {self.pick(0, 1, 5)} for {a} in (1, 2)):\n    x = {value}",
            f"if 0 < ({value}).sum() < 3:\n    x = x + 1",
            f"for {a} in reversed(range({self.pick('3', '1, 3', '0')})):\n    x = x * 0.5 + {a}",
            f"for {a} in range(2):\n    {b} = {value}\nx = {b} + {a}",
            f"{a}: int = 2\n{b} = {{**{{'p': x}}, 'q': {value}}}\nx = {b}['q'] * {a} if x.ndim in {{1, 2}} else x",
        )

    def commented(self, text):
        """Comments at the ends of lines and between them."""
        lines = []
        for line in text.split("\n"):
            kind, note = self.pick(*"     ab"), f"# note {next(self._numbers)} 注"
            lines += (
                [re.match(" *", line)[0] + note, line] if kind == "a" else [f"{line}  {note}" if kind == "b" else line]
            )
        return "\n".join(lines)


def write(pick):
    """One program. `pick(*choices)` makes each choice."""
    writer = Writer(pick)
    body = writer.block()
    source = PROGRAM.format(
        ops=writer.pick("", ", ops"),
        helpers=writer.pick("", "", "result = step = 3\n\n\n"),
        methods="".join(indent(writer.commented(method)) + "\n\n" for method in writer.methods),
        body=indent(indent(writer.commented(body))),
        # A Scatter operator is rewritten only in a network that may be trained.
        gradient="    ms.grad(net)\n" if writer.has_scatter else "",
        results="".join(f", {name}" for name in writer.results),
    )
    return source.replace("    ", writer.pick("    ", "    ", "  ", "\t"))


@st.composite
def programs(draw):
    return write(lambda *choices: draw(st.sampled_from(choices)))
