"""Find the rule that explains a failure."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

from tpumigrate.codemods import all_rules
from tpumigrate.config.settings import Settings, Target
from tpumigrate.engine.pipeline import migrate_paths
from tpumigrate.engine.smoke_result import Failure
from tpumigrate.findings import Finding


def with_rule(failure: Failure, findings: Sequence[Finding], root: Path, target: str) -> Failure:
    """Add the rule that prevents this error, or else the one with a manual finding on its line."""

    def distance(finding: Finding) -> tuple[bool, bool]:
        same_line = finding.line == failure.line and failure.line_in == "original"
        return finding.path != failure.path, not same_line

    rules = tuple(
        name
        for name, rule in all_rules().items()
        if any(part in failure.error for part in rule.errors)
    )
    left = [finding for finding in findings if finding.status == "manual"]
    on_the_line = [finding for finding in left if not any(distance(finding))]
    found = [finding for finding in left if finding.rule in rules]
    if finding := min(found or on_the_line, key=distance, default=None):
        return replace(failure, rule=finding.rule, hint=str(finding))
    if len(rules) > 1:
        # One error has several causes. The rules may have been turned off, so ask them now.
        asked = migrate_paths([root], Settings(target=cast(Target, target), select=rules)).findings
        found = sorted((finding for finding in asked if finding.rule in rules), key=distance)
        rules = tuple(finding.rule for finding in found)
    return replace(failure, rule=rules[0]) if rules else failure
