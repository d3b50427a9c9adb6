"""Decides, from every file's traits, what must be the same across a program or the project."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from tpumigrate.analysis.project import Project, reachable
from tpumigrate.codemods.native import reasons
from tpumigrate.codemods.native.flag_reads import is_test, read_early
from tpumigrate.codemods.native.graph_habits import Habit
from tpumigrate.codemods.native.reasons import Reason
from tpumigrate.codemods.native.traits import Traits
from tpumigrate.codemods.native.uses import is_top

_Links = dict[Path, set[Path]]


@dataclass(frozen=True)
class Plan:
    obstacles: dict[Path, Reason]
    leaving_compat_v1: set[Path]
    shares_tf: set[Path]
    habits: dict[Habit, set[Path]]
    """The files that share a process with one that has the habit."""
    patched: dict[str, set[Path]]
    reads_flags_early: set[Path]
    keeps_tf_logger: set[Path]
    level_set_elsewhere: set[Path]
    needs_absl_level: set[Path]
    needs_no_switch: set[Path]
    taken_names: dict[Path, set[str]]


def make_plan(project: Project, traits: Mapping[Path, Traits], editable: Collection[Path]) -> Plan:
    loaders = {path for path, each in traits.items() if each.hides_imports}
    loadable = {p for p in traits if not (is_test(p) or traits[p].flag_reads.runs_main)}
    loaded = reachable(project.imports, loadable if loaders else ())

    def programs(paths: Iterable[Path]) -> set[Path]:
        """A file that hides its imports is taken to import every library module."""
        starts = set(paths)
        if not starts.isdisjoint(loaded):
            starts |= loaders
        found = project.programs_with(starts)
        return found if found.isdisjoint(loaders) else found | loaded

    def having(test: Callable[[Traits], object]) -> set[Path]:
        return {path for path, each in traits.items() if test(each)}

    stars = list(_star_imports(project))
    sharing = _linked([*_tf_imports(project), *_stars_that_bring_tf(project, stars)])
    obstacles = _obstacles(traits, editable, sharing)
    untouched = (traits.keys() - {*editable}) | obstacles.keys()

    habits = {h: programs(p for p in traits if h in traits[p].habits) for h in Habit}
    if habits[Habit.SPELLS_OP_NAMES]:
        habits[Habit.READS_OP_NAMES] = set(traits)
    patched = {name for each in traits.values() for name in each.patched}

    with_other_messages = programs(having(lambda s: s.log_setup.has_other_messages))
    # `app.run` has already put absl at INFO.
    moves_level = having(
        lambda s: s.log_setup.levels - ({"INFO"} if s.flag_reads.runs_main else set())
    )
    custom = having(lambda s: s.log_setup.is_custom) | (moves_level & with_other_messages)
    keeps_tf_logger = programs(custom)

    unswitched = having(lambda s: s.makes_tensors and not s.has_switch)
    eager = {path for path in traits if project.facts[path].evidence.eager_line}
    star_links = _linked(stars)
    return Plan(
        obstacles,
        having(lambda s: s.leaves_compat_v1) - untouched,
        set(sharing),
        habits,
        {name: programs(p for p in traits if name in traits[p].patched) for name in patched},
        read_early(project, {path: each.flag_reads for path, each in traits.items()}),
        keeps_tf_logger,
        programs(having(lambda s: s.log_setup.levels) & untouched),
        programs(having(lambda s: s.log_setup.has_messages) - keeps_tf_logger),
        having(lambda s: s.has_switch and not s.makes_tensors) - programs(unswitched | eager),
        {
            path: {name for each in _group(star_links, path) for name in traits[each].taken_names}
            for path in traits
        },
    )


def _obstacles(
    traits: Mapping[Path, Traits], editable: Collection[Path], sharing: _Links
) -> dict[Path, Reason]:
    """Files that share one `tf` leave `compat.v1` together, or not at all."""
    own = {path: each.obstacle for path, each in traits.items() if each.obstacle}
    stuck = (path for path in sharing if path in own or path not in editable)
    held = (path for path in reachable(sharing, stuck) if traits[path].leaves_compat_v1)
    return dict.fromkeys(held, reasons.SHARED_TF) | own


def _star_imports(project: Project) -> Iterator[tuple[Path, Path]]:
    for path, facts in project.facts.items():
        for name in facts.imported_names:
            if name.endswith("*") and (location := project.locate(path, name)):
                yield path, location.file


def _stars_that_bring_tf(
    project: Project, stars: list[tuple[Path, Path]]
) -> list[tuple[Path, Path]]:
    """Even a file with its own import of `tf` gets the other's, if the star comes later."""
    with_tf = {
        path
        for path, facts in project.facts.items()
        for follow in [project.reexports(path) or (lambda _: None)]
        if any(is_top(follow(target) or target) for target in facts.exports.values())
    }
    while more := {importer for importer, source in stars if source in with_tf} - with_tf:
        with_tf |= more
    return [(importer, source) for importer, source in stars if source in with_tf]


def _tf_imports(project: Project) -> Iterator[tuple[Path, Path]]:
    """For `from utils import tf`, and for `utils.tf.nn`."""
    for path in list(project.uses_reexported):
        follow = project.reexports(path)
        for name in project.facts[path].other_imported_names:
            location = project.locate(path, name)
            if follow and location and location.attributes:
                first = name.rsplit(".", len(location.attributes) - 1)[0]
                if is_top(follow(first)):
                    yield path, location.file


def _linked(pairs: Iterable[tuple[Path, Path]]) -> _Links:
    links: _Links = defaultdict(set)
    for one, other in pairs:
        links[one].add(other)
        links[other].add(one)
    return dict(links)


def _group(links: _Links, path: Path) -> set[Path]:
    return reachable(links, [path]) if path in links else {path}
