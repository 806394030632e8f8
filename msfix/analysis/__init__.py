"""What the rules know of the code. A check sees it through a `Survey` and a fix through a `Proof`. Both are a `Code`.

- The order of statements, with no knowledge of values: control, flow.
- What a value is: facts holds the table, which solver fills with the descriptions of values and their evidence. It
  reads the source by expressions, operators, library, annotations, guards, callees and contents, and a run by observed.
  Where these leave a value open or disagree, weighing decides.
- What the compiler does: conditions, certainty, joins, loops, limits, methods, interpreter.
- What may be moved, repeated or copied: effects, aliases, holders, writes.
- Whether a Tensor may stand for a number: layouts, shapes, call_layouts, routes, stand_ins.
"""
