- id: msfix
  name: msfix
  description: Find what MindSpore's graph mode rejects. Add --write to the args to repair it.
  entry: msfix .
  language: python
  types_or: [python, jupyter]
  # A changed helper can be graph code because of a file that did not change, so the whole project is checked.
  pass_filenames: false
