"""Small projects that need the support package, and that run without TensorFlow."""

from dataclasses import replace

from tests.helpers import migrate_in_place, read_tree, write_tree
from tpumigrate.engine.support.record import parse_record
from tpumigrate.files.support_files import content_hash

IMPORT = "from tensorflow.contrib.gan import GANModel\n"
USE = f"{IMPORT}print(GANModel.__name__)\n"
SCRIPT = f"{USE}if __name__ == '__main__':\n    pass\n"
HPARAMS = "from tensorflow.contrib.training import HParams\nHParams()\n"
MIGRATED = "from tpu_support import unavailable\n"
SETUP = "import setuptools\nsetuptools.setup(name='example', packages={})\n"
FIND_PACKAGES = SETUP.format("setuptools.find_packages()")


def migrate(*paths, ignore=(), **settings):
    """Migrate in place, without the import of TensorFlow that switches its behaviour."""
    return migrate_in_place(*paths, ignore=("v1-behavior", *ignore), **settings)


def migrated(root, files, **settings):
    """Write a project of these files, and migrate it."""
    (root / ".git").mkdir(parents=True, exist_ok=True)
    return migrate(write_tree(root, files), **settings)


def copies(root):
    """The folders that hold support code, as opposed to forwarders."""
    inits = {name: data for name, data in read_tree(root).items() if "_support/__init__" in name}
    return [name.rpartition("/")[0] for name, data in inits.items() if b"Forwards" not in data]


def reported(migration, root):
    """The findings about support files, as `path status: message`, one on each line."""
    return "\n".join(
        f"{finding.path.removeprefix(f'{root}/')} {finding.status}: {finding.message}"
        for finding in migration.findings
        if finding.rule == "support-package"
    )


def rewrite_history(copy, files, **fields):
    """Make a copy look as if another version had written these files."""
    record = parse_record((copy / "_record.py").read_bytes())
    hashes = record.hashes | {name: content_hash(text.encode()) for name, text in files.items()}
    write_tree(copy, {**files, "_record.py": replace(record, hashes=hashes, **fields).render()})


def append(path, text="EDITED = True\n"):
    path.write_bytes(path.read_bytes() + text.encode())
    return path.read_bytes()
