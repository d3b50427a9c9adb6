"""A rule's documentation as Markdown, for `--explain` and for the manual."""

from collections.abc import Iterator

from tpumigrate.codemods.rule import Rule
from tpumigrate.engine.plugins import available_rules


def rule_table() -> str:
    rules = sorted(available_rules().values(), key=lambda rule: (rule.kind, rule.name))
    width = max(len(rule.name) for rule in rules)
    return "\n".join(f"{rule.name:{width}}  {rule.kind:4}  {rule.summary}" for rule in rules)


def explain(rule: Rule) -> str:
    return "\n\n".join(_paragraphs(rule))


def _paragraphs(rule: Rule) -> Iterator[str]:
    only = f" Only for `--target {rule.targets[0]}`." if len(rule.targets) == 1 else ""
    yield f"## {rule.name}"
    yield f"{rule.summary} Kind: `{rule.kind}`.{only}"
    if rule.errors:
        yield "Without it, you would see:"
        yield "```text\n" + "\n".join(rule.errors) + "\n```"
    yield rule.explanation
    if rule.unsafe:
        yield f"The fix waits for `--unsafe-fixes`: {rule.unsafe}"
    if rule.before:
        yield f"{'Before' if rule.after else 'Reported'}:\n\n```python\n{rule.before}```"
    if rule.after:
        yield f"After:\n\n```python\n{rule.after}```"
