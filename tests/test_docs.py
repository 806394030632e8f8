from tools.rule_docs import PAGE, page


def test_the_page_of_rules_is_current():
    assert PAGE.read_text("utf-8") == page(), "run python -m tests.tools.rule_docs"
