"""Write docs/rules.md from the rules' own text."""

from pathlib import Path

from tpumigrate.codemods import all_rules
from tpumigrate.output.rule_text import explain

INTRODUCTION = """\
# Rules

`tpumigrate --explain RULE` prints any entry of this page, which `scripts/write_rule_docs.py`
generates. Each example shows what its rule does alone. Search here for an error message.

| Rule | Kind | What it does |
|---|---|---|"""


def main() -> None:
    rules = sorted(all_rules().values(), key=lambda rule: (rule.kind, rule.name))
    rows = [f"| [{rule.name}](#{rule.name}) | {rule.kind} | {rule.summary} |" for rule in rules]
    sections = ["\n".join([INTRODUCTION, *rows]), *map(explain, rules)]
    manual = Path(__file__).parent.parent / "docs" / "rules.md"
    manual.write_text("\n\n".join(sections) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
