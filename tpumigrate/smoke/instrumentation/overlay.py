"""An overlay file system: a copy-on-write view of all files and buckets, in a scratch folder.

/data/x is seen at VIEW/data/x, and gs://bucket/x at VIEW/gs:/bucket/x. The view starts as links
to the real files. Before a write, each link on the way is replaced by a folder of links, and the
last by a copy, so nothing real changes and nothing large is copied for being read.
"""

from __future__ import annotations

import os
import re
import shutil

URL = r"^([A-Za-z][A-Za-z0-9+.-]*)://"
_NOT_FILES = re.compile(r"ram://|/dev/(null|tty|std\w+|fd/|shm(/|$))|/proc/self/(fd/|comm$)")


def is_inside(path: str, folder: str) -> bool:
    return (path + "/").startswith(folder.rstrip("/") + "/")


class Overlay:
    def __init__(self, scratch: str) -> None:
        self.scratch = os.path.realpath(scratch)
        self.view = os.path.join(self.scratch, "view")
        if not os.path.isdir(self.view):
            self._fill(self.view, "/")

    def locate(self, path: str) -> str:
        """The overlay's path for a real path or URL."""
        if path.startswith("file://"):
            path = path[len("file://") :]
        path = os.path.abspath(re.sub(URL, r"/\1:/", path))
        return path if is_inside(path, self.scratch) else self.view + path

    def real_names(self, text: str) -> str:
        """Replace each overlay path in `text` with the real path or URL."""
        view = re.escape(self.view)
        return re.sub(view + r"/([A-Za-z0-9+.-]+):/", r"\1://", text).replace(self.view + "/", "/")

    def is_outside(self, path: str) -> bool:
        return not _NOT_FILES.match(path) and not is_inside(os.path.abspath(path), self.scratch)

    def for_reading(self, path: str) -> str:
        if not path or _NOT_FILES.match(path):
            return path
        located = self.locate(path)
        if located == os.path.abspath(path):
            return path
        real = ""
        for name in located[len(self.view) + 1 :].split("/"):
            real += "/" + name
            if os.path.islink(self.view + real):
                untouched = os.readlink(self.view + real) == real
                return path if untouched and "://" not in path else located
        return located

    def for_replacing(self, path: str) -> str:
        """The overlay's path for creating, deleting or renaming `path`. Its folder is copied up."""
        if not path or _NOT_FILES.match(path):
            return path
        folder, name = os.path.split(self.locate(path))
        if not is_inside(folder, self.scratch):
            raise PermissionError(f"{path} is the smoke run's own folder")
        folder = self._copy_up(folder)
        if re.match(URL, path):  # A bucket has no folders to be missing.
            os.makedirs(folder, exist_ok=True)
        return os.path.join(folder, name)

    def for_writing(self, path: str) -> str:
        """The overlay's path for a writable copy of `path`."""
        if not path or _NOT_FILES.match(path):
            return path
        located = self.locate(path)
        return located if located == self.scratch else self._copy_up(self.for_replacing(path))

    def link(self, url: str, local: str) -> None:
        place = self.for_replacing(url)
        remove_tree(place)
        os.symlink(local, place)

    def _copy_up(self, path: str) -> str:
        place = self.scratch
        for name in os.path.relpath(path, self.scratch).split(os.sep):
            place = os.path.normpath(os.path.join(place, name))
            if not os.path.islink(place):
                continue
            real = os.path.realpath(place)
            if is_inside(real, self.scratch):
                place = real
                continue
            os.unlink(place)
            if os.path.isdir(real):
                self._fill(place, real)
            elif os.path.isfile(real):
                shutil.copyfile(real, place)
        return place

    @staticmethod
    def _fill(folder: str, real: str) -> None:
        os.makedirs(folder)
        for name in os.listdir(real) if os.access(real, os.R_OK) else ():
            os.symlink(os.path.join(real, name), os.path.join(folder, name))


def remove_tree(place: str) -> None:
    """Remove whatever is there, without following a link."""
    if os.path.isdir(place) and not os.path.islink(place):
        shutil.rmtree(place)
    elif os.path.lexists(place):
        os.unlink(place)
