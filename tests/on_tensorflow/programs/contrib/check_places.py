"""Print each claim of the name tables that is false on this TensorFlow."""

import json
import pkgutil
import sys

from observe import ON_KERAS, ROOT, entry_for_target, load

ESTIMATOR = ("tf:estimator", "tensorflow_estimator")


def claims(table):
    for name, entry in table.items():
        entry = entry_for_target(entry)
        yield from ((f"tpu_support.{module}:", load) for module in entry.get("needs", []))
        if "to" in entry:
            yield entry["to"], load
        elif entry.get("kept") and not entry.get("module"):
            is_private = name.split(".")[1] in ("python", "core", "compiler", "lite", "tools")
            yield (
                (name, pkgutil.resolve_name)
                if is_private
                else (name.replace("tensorflow.", "tf:", 1), load)
            )


def main(*paths):
    checked = 0
    for place, find in dict(
        claim for path in paths for claim in claims(json.loads((ROOT / path).read_text()))
    ).items():
        # On the keras target another table maps these onward.
        if not (ON_KERAS and place.startswith(ESTIMATOR)):
            checked += 1
            try:
                find(place)
            except (AttributeError, ImportError) as error:
                print(f"{place}: {error}")
    print(f"{checked} checked")


if __name__ == "__main__":
    main(*sys.argv[1:])
