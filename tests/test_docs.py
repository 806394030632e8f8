import re

from harness.fixtures import ROOT, code_block
from harness.samples import BROKEN
from tools.rule_docs import PAGE, page


def test_the_page_of_rules_is_current():
    assert PAGE.read_text("utf-8") == page(), "run python -m tests.tools.rule_docs"


def test_each_option_is_documented(cli):
    options = set(re.findall(r"--[a-z-]+", cli("--help").out))
    assert "--diff" in options
    assert options <= set(re.findall(r"--[a-z-]+", (ROOT / "docs" / "command-line.md").read_text("utf-8")))


def test_the_example_of_the_api_runs():
    names = {}
    exec(code_block("command-line.md", "python"), names)
    assert names["result"].fixed


def test_the_example_of_settings_is_accepted(cli, put):
    put("pyproject.toml", code_block("command-line.md", "toml"))
    put("pynative/model.py", BROKEN)
    put("model.py", BROKEN)
    assert "in 1 file for MindSpore 1.9" in cli(".").err
