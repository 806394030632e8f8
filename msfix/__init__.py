"""msfix finds and repairs the Python that MindSpore's graph mode rejects. The names in __all__ are its public API."""

from .api import Result, check, fix
from .engine.findings import Finding
from .errors import MsfixError

__version__ = "0.2.0"
__all__ = ["Finding", "MsfixError", "Result", "__version__", "check", "fix"]
