"""How a fix writes code: from templates and copies of the author's own, as libcst trees."""

import sys
from importlib.util import LazyLoader, find_spec, module_from_spec

# libcst takes 0.3 s to import and most runs rewrite nothing, so the one module that needs it loads on first use.
_spec = find_spec(f"{__name__}.trees")
assert _spec and _spec.loader
_spec.loader = LazyLoader(_spec.loader)
sys.modules[_spec.name] = globals()["trees"] = module_from_spec(_spec)
_spec.loader.exec_module(sys.modules[_spec.name])
