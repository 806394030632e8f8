"""All that libcst does for a fix: parsing code with holes, filling them, and writing it at another indentation."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import libcst as cst

from .pieces import Block, Expression, Statement
from .precedence import Level

Filling = Expression | Sequence[Expression] | Block
_PASS = cst.SimpleStatementLine([cst.Pass()])
_ABSENT = cst.MaybeSentinel.DEFAULT
_INDEX = "_msfix_index"


@lru_cache(maxsize=2048)
def parse_statements(text: str, margin: str = "", unit: str = "    ") -> Sequence[cst.CSTNode]:
    """Statements whose lines after the first stand at `margin`, freed of it. Strings keep their inside."""
    # libcst takes the first indentation that it meets for the file's unit.
    opening = f"if 1:\n{unit}pass\n" + (f"if 1:\n{margin}" if margin else "")
    _, *body = cst.parse_module(f"{opening}{text}\n").body
    return cst.ensure_type(body[0], cst.If).body.body if margin else body


def parse_expression(text: str, margin: str = "", keep_parentheses: bool = False) -> cst.BaseExpression:
    tree = _expression_of(f"({text})", margin)
    is_bare = isinstance(tree, cst.GeneratorExp) and len(tree.lpar) == 1
    return tree if keep_parentheses or is_bare else tree.with_changes(lpar=tree.lpar[1:], rpar=tree.rpar[:-1])


def parse_argument(text: str, margin: str) -> cst.Arg:
    return cst.ensure_type(_expression_of(f"_({text})", margin), cst.Call).args[0]


def parse_index(text: str, margin: str) -> cst.BaseExpression:
    """What stands between brackets is no expression where it has a colon, so it travels inside a subscript."""
    return _expression_of(f"{_INDEX}[{text}]", margin)


def _expression_of(text: str, margin: str) -> cst.BaseExpression:
    line = cst.ensure_type(parse_statements(text, margin)[0], cst.SimpleStatementLine)
    return cst.ensure_type(line.body[0], cst.Expr).value


def name(identifier: str) -> Expression:
    return Expression(cst.Name(identifier))


def keyword(word: str, value: Expression) -> Expression:
    tight = cst.AssignEqual(cst.SimpleWhitespace(""), cst.SimpleWhitespace(""))
    return Expression(cst.Arg(_value(fit(value, Level.ARGUMENT)), cst.Name(word), tight))


def note(comment: str) -> Statement:
    return Statement(cst.EmptyLine(indent=bool(comment), comment=cst.Comment(comment) if comment else None), True)


def fit(expression: Expression, level: Level) -> Expression:
    """An expression, in parentheses if it binds less tightly than `level`."""
    if expression.level >= level or getattr(expression.tree, "lpar", None):
        return expression
    return Expression(expression.tree.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()]))


def mapping(pairs: Iterable[tuple[Expression | None, Expression]]) -> Expression:
    elements = [
        cst.DictElement(_value(fit(key, Level.ARGUMENT)), _value(fit(value, Level.ARGUMENT)))
        if key
        else cst.StarredDictElement(_value(fit(value, Level.BIT_OR)))
        for key, value in pairs
    ]
    return Expression(cst.Dict(elements))


def as_sequence(collection: Expression) -> Expression:
    tree = _value(collection)
    first, last = tree.lbrace.whitespace_after, tree.rbrace.whitespace_before
    if isinstance(tree, cst.SetComp):
        brackets = cst.LeftSquareBracket(first), cst.RightSquareBracket(last)
        return Expression(cst.ListComp(tree.elt, tree.for_in, *brackets))
    return Expression(cst.Tuple(tree.elements, [cst.LeftParen(first)], [cst.RightParen(last)]))


def assignment(targets: Iterable[Expression], value: Expression) -> Statement:
    assign = cst.Assign([cst.AssignTarget(_value(each)) for each in targets], _value(fit(value, Level.TUPLE)))
    return Statement(cst.SimpleStatementLine([assign]))


def declaration(names: Iterable[str]) -> Statement:
    return Statement(cst.SimpleStatementLine([cst.Global([cst.NameItem(cst.Name(each)) for each in names])]))


def with_signature(definition: Statement, function: Expression) -> Statement:
    """A `def` with the parameters of a lambda."""
    return Statement(definition.tree.with_changes(params=cst.ensure_type(function.tree, cst.Lambda).params))


def with_parameters(definition: Statement, names: Sequence[str]) -> Statement:
    """A `def` with more parameters in front."""
    signature = cst.ensure_type(definition.tree, cst.FunctionDef).params
    field = "posonly_params" if signature.posonly_params else "params"
    parameters = [*(cst.Param(cst.Name(each)) for each in names), *getattr(signature, field)]
    return Statement(definition.tree.with_changes(params=signature.with_changes(**{field: parameters})))


def with_body(definition: Statement, name: str, body: Block) -> Statement:
    """A `def` with the same parameters as another."""
    return Statement(definition.tree.with_changes(name=cst.Name(name), returns=None, body=_suite(body)))


def with_first_argument(call: Expression, function: Expression, first: Expression) -> Expression:
    """A call of another function, with one more argument in front."""
    arguments = [cst.Arg(_value(fit(first, Level.ARGUMENT))), *cst.ensure_type(call.tree, cst.Call).args]
    return Expression(call.tree.with_changes(func=function.tree, args=arguments))


def with_remark(statement: Statement, space: str, comment: str) -> Statement | None:
    """A statement with a comment at the end of its first line, or None where that place is taken."""
    tree, ending = statement.tree, cst.TrailingWhitespace(cst.SimpleWhitespace(space), cst.Comment(comment))
    if isinstance(tree, cst.SimpleStatementLine) and not tree.trailing_whitespace.comment:
        return Statement(tree.with_changes(trailing_whitespace=ending))
    body = getattr(tree, "body", None)
    if isinstance(body, cst.IndentedBlock) and not body.header.comment:
        return Statement(tree.with_changes(body=body.with_changes(header=ending)))
    return None


def is_one_line(block: Block) -> bool:
    """Whether this is one simple statement without a comment, which may stand after a colon or a semicolon."""
    return len(block) == 1 and isinstance(block[0].tree, cst.SimpleStatementLine) and not comments(block)


def comments(pieces: Iterable[Expression | Statement]) -> list[str]:
    found: list[str] = []

    class Collector(cst.CSTVisitor):
        def visit_Comment(self, node: cst.Comment) -> None:
            found.append(node.value.rstrip())

    for piece in pieces:
        piece.tree.visit(Collector())
    return found


def write_block(block: Block, margin: str, unit: str) -> str:
    """Whole lines at a margin, each with its line end."""
    module, trees = cst.Module([], default_indent=unit), _trees(block)
    if not margin or not block:
        return "".join(map(module.code_for_node, trees))
    return module.code_for_node(cst.IndentedBlock(trees, indent=margin)).removeprefix("\n")


def write_else(block: Block, margin: str, unit: str) -> str:
    """Statements as the `elif` or `else` clause of an `if`."""
    statement = cst.If(cst.Name("_"), cst.SimpleStatementSuite([cst.Pass()]), _else(block, cst.Else(_suite(block))))
    return write_block([Statement(statement)], margin, unit).partition("\n")[2]


def write_expression(expression: Expression, margin: str) -> str:
    line = cst.SimpleStatementLine([cst.Expr(_value(expression))])
    return write_block([Statement(line)], margin, "")[len(margin) : -1]


def fill(tree: cst.CSTNode, fillings: Mapping[str, Filling]) -> Any:
    """An expression with each name in `fillings` replaced."""
    return tree.visit(_Filler(fillings)) if fillings else tree


def fill_block(trees: Sequence[Any], fillings: Mapping[str, Filling]) -> Block:
    filled = cst.Module(trees).visit(_Filler(fillings)).body if fillings else trees
    return [Statement(tree, isinstance(tree, cst.EmptyLine)) for tree in filled]


def _value(expression: Expression) -> Any:
    return expression.tree


def _trees(block: Block) -> list[Any]:
    """libcst writes a note as it does a statement, though its types do not say so."""
    return [statement.tree for statement in block]


def _suite(block: Block) -> cst.IndentedBlock:
    return _tidied(cst.IndentedBlock(_trees(block)))


def _tidied(suite: cst.IndentedBlock) -> cst.IndentedBlock:
    """A block that starts with no blank line and has a statement."""
    body: list[Any] = list(suite.body)
    while body and isinstance(body[0], cst.EmptyLine) and not body[0].comment:
        del body[0]
    return suite.with_changes(body=[*body, _PASS] if all(isinstance(each, cst.EmptyLine) for each in body) else body)


def _else(block: Block, clause: cst.Else) -> cst.If | cst.Else | None:
    """No clause for no statements, and `elif` for one `if`."""
    match [each.tree for each in block if not each.is_note]:
        case [] if not comments(block):
            return None
        case [cst.If() as chained] if chained is block[-1].tree:
            return chained.with_changes(leading_lines=[each.tree for each in block[:-1] if comments([each])])
    return clause


class _Filler(cst.CSTTransformer):
    def __init__(self, fillings: Mapping[str, Filling]) -> None:
        super().__init__()
        self.fillings = fillings

    def several(self, node: cst.CSTNode | None) -> Sequence[Any] | None:
        """The pieces for a hole that takes any number of them."""
        filling = self.fillings.get(node.value) if isinstance(node, cst.Name) else None
        return filling if isinstance(filling, Sequence) else None

    def block(self, node: cst.CSTNode) -> Block | None:
        """The statements for a hole that stands as a statement."""
        found = self.several(node.value) if isinstance(node, cst.Expr) else None
        return None if found is None else list(found)

    def lines(self, parts: Sequence[cst.BaseSmallStatement], ending: cst.TrailingWhitespace) -> Block:
        """The statements of one line, each on a line of its own."""
        block: Block = []
        for part in parts:
            filled = self.block(part)
            alone = Statement(cst.SimpleStatementLine([part.with_changes(semicolon=_ABSENT)]))
            block += [alone] if filled is None else filled
        return [note(ending.comment.value), *block] if ending.comment else block

    def spliced(
        self, node: cst.Arg | cst.Element | cst.SubscriptElement | cst.Param, pieces: Sequence[cst.CSTNode]
    ) -> Any:
        return cst.FlattenSentinel([*pieces[:-1], *(last.with_changes(comma=node.comma) for last in pieces[-1:])])

    def leave_Name(self, original_node: cst.Name, updated_node: cst.Name) -> Any:
        filling = self.fillings.get(updated_node.value)
        if not isinstance(filling, Expression):
            return updated_node
        if updated_node.lpar:
            return filling.tree.with_changes(lpar=updated_node.lpar, rpar=updated_node.rpar)
        return filling.tree

    def leave_Arg(self, original_node: cst.Arg, updated_node: cst.Arg) -> Any:
        if (pieces := self.several(original_node.value)) is None:
            return updated_node
        arguments = [each.tree if isinstance(each.tree, cst.Arg) else cst.Arg(each.tree) for each in pieces]
        return self.spliced(updated_node, arguments)

    def leave_Element(self, original_node: cst.Element, updated_node: cst.Element) -> Any:
        if (pieces := self.several(original_node.value)) is None:
            return updated_node
        elements: list[Any] = [
            cst.StarredElement(each.tree.value) if isinstance(each.tree, cst.Arg) else cst.Element(each.tree)
            for each in pieces
        ]
        return self.spliced(updated_node, elements)

    def leave_SubscriptElement(self, original_node: cst.SubscriptElement, updated_node: cst.SubscriptElement) -> Any:
        index = original_node.slice
        if not isinstance(index, cst.Index) or (pieces := self.several(index.value)) is None:
            return updated_node
        return self.spliced(updated_node, [cst.SubscriptElement(cst.Index(each.tree)) for each in pieces])

    def leave_Param(self, original_node: cst.Param, updated_node: cst.Param) -> Any:
        if (pieces := self.several(original_node.name)) is None:
            return updated_node
        return self.spliced(updated_node, [cst.Param(each.tree) for each in pieces])

    def leave_Call(self, original_node: cst.Call, updated_node: cst.Call) -> cst.Call:
        arguments = _without_last_comma(original_node.args, updated_node.args)
        if len(arguments) == 1 and isinstance(arguments[0].value, cst.GeneratorExp) and arguments[0].comma is _ABSENT:
            arguments = [arguments[0].with_changes(value=arguments[0].value.with_changes(lpar=[], rpar=[]))]
        return updated_node.with_changes(args=arguments)

    def leave_Tuple(self, original_node: cst.Tuple, updated_node: cst.Tuple) -> cst.Tuple:
        return updated_node.with_changes(elements=_without_last_comma(original_node.elements, updated_node.elements))

    def leave_List(self, original_node: cst.List, updated_node: cst.List) -> cst.List:
        return updated_node.with_changes(elements=_without_last_comma(original_node.elements, updated_node.elements))

    def leave_Slice(self, original_node: cst.Slice, updated_node: cst.Slice) -> cst.Slice:
        bounds = {"lower": original_node.lower, "upper": original_node.upper}
        return updated_node.with_changes(**{side: None for side, bound in bounds.items() if self.several(bound) == []})

    def leave_Subscript(self, original_node: cst.Subscript, updated_node: cst.Subscript) -> cst.Subscript:
        match updated_node.slice[0].slice:
            case cst.Index(value=cst.Subscript(value=cst.Name(value=carrier), slice=index)) if carrier == _INDEX:
                return updated_node.with_changes(slice=index)
        return updated_node

    def leave_SimpleStatementLine(
        self, original_node: cst.SimpleStatementLine, updated_node: cst.SimpleStatementLine
    ) -> Any:
        if all(self.block(part) is None for part in original_node.body):
            return updated_node
        block = self.lines(updated_node.body, updated_node.trailing_whitespace)
        return cst.FlattenSentinel([*updated_node.leading_lines, *_trees(block)])

    def leave_SimpleStatementSuite(
        self, original_node: cst.SimpleStatementSuite, updated_node: cst.SimpleStatementSuite
    ) -> cst.BaseSuite:
        if all(self.block(part) is None for part in original_node.body):
            return updated_node
        return _suite(self.lines(updated_node.body, updated_node.trailing_whitespace))

    def leave_IndentedBlock(self, original_node: cst.IndentedBlock, updated_node: cst.IndentedBlock) -> cst.BaseSuite:
        return _tidied(updated_node)

    def leave_If(self, original_node: cst.If, updated_node: cst.If) -> cst.If:
        if not isinstance(original_node.orelse, cst.Else) or len(original_node.orelse.body.body) != 1:
            return updated_node
        [only] = original_node.orelse.body.body
        parts = only.body if isinstance(only, cst.SimpleStatementLine) else [only]
        block = self.block(parts[0]) if len(parts) == 1 else None
        if block is None or comments([Statement(original_node.orelse)]):
            return updated_node
        return updated_node.with_changes(orelse=_else(block, cst.ensure_type(updated_node.orelse, cst.Else)))


def _without_last_comma(before: Sequence[Any], after: Sequence[Any]) -> Sequence[Any]:
    """A comma at the end is left over where a hole took more or fewer items than one."""
    if not after or len(before) == len(after):
        return after
    return [*after[:-1], after[-1].with_changes(comma=_ABSENT)]
