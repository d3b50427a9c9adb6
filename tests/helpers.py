"""Before-and-after checks for rules. Code is dedented, so tests can indent it."""

import subprocess
import sys
from pathlib import Path
from textwrap import dedent

from tpumigrate.config.settings import Settings
from tpumigrate.engine.pipeline import migrate_alone, migrate_paths
from tpumigrate.engine.plugins import available_rules
from tpumigrate.files.writing import write_changes


def tidy(code):
    return dedent(code).lstrip("\n")


def migrate(code, **settings):
    """The migrated text and the findings, for a project of this one file."""
    code = tidy(code)
    migration = migrate_alone(code.encode(), "example.py", Settings(**settings))
    assert not migration.errors, migration.errors
    findings = [f for f in migration.findings if f.rule != "support-package"]
    return migration.changes[0].new.decode() if migration.changes else code, findings


def check_transformed(before, after, **settings):
    """Also checks that a second migration changes nothing. Returns the findings."""
    result, findings = migrate(before, **settings)
    assert result == tidy(after)
    assert result != tidy(before)
    assert migrate(result, **settings)[0] == result
    return findings


def check_noop(code, **settings):
    result, findings = migrate(code, **settings)
    assert result == tidy(code)
    return findings


def findings_for(rule, code, **settings):
    """One rule's findings, as (line, status)."""
    name = available_rules()[rule].name  # a misspelt one would find nothing, and so pass
    return [(f.line, f.status) for f in migrate(code, **settings)[1] if f.rule == name]


def write_tree(folder, files):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else tidy(content).encode())
    return folder


def read_tree(folder):
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in files
        if not {".git", "__pycache__"} & set(path.parts)
    }


def migrate_in_place(*paths, **settings):
    """Also checks that a second migration changes nothing."""
    migration = migrate_paths(paths, Settings(**settings))
    assert not migration.errors, migration.errors
    write_changes(migration.changes)
    assert migrate_paths(paths, Settings(**settings)).changes == []
    return migration


def run_python(*arguments, cwd):
    """Standard output of a script that must succeed."""
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr[-4000:]
    return done.stdout
