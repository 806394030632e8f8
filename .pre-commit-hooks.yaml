- id: msfix
  name: msfix
  description: Find what MindSpore's graph mode rejects. Add --write to the args to repair it.
  # A changed helper can be graph code because of a file that did not change, so the whole project is read.
  entry: msfix --project .
  language: python
  types_or: [python, jupyter]
  require_serial: true
