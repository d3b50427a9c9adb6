"""Start a program with no network, and with only one folder writable (Linux).

    python isolation.py FOLDER off|on PROGRAM ARGS...

It is a program of its own because only a process with one thread may enter a user namespace.
With no PROGRAM it prints "read-only" or "writable": what became of the other files.
"""

import ctypes
import fcntl
import os
import socket
import struct
import sys
from pathlib import Path

CLONE_NEWNS, CLONE_NEWUSER, CLONE_NEWNET = 0x20000, 0x10000000, 0x40000000
MS_BIND, MS_REC, MS_PRIVATE = 0x1000, 0x4000, 0x40000
SYS_MOUNT_SETATTR, AT_FDCWD, AT_RECURSIVE, MOUNT_ATTR_RDONLY = 442, -100, 0x8000, 1
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def _libc(function: str, *arguments: object) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments) != 0:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")


def enter_namespaces(kinds: int) -> None:
    if sys.platform != "linux":
        raise OSError("only Linux has network namespaces")
    user, group = os.getuid(), os.getgid()
    try:
        _libc("unshare", kinds)
    except PermissionError:
        _libc("unshare", kinds | CLONE_NEWUSER)
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")


def turn_network_off() -> None:
    enter_namespaces(CLONE_NEWNET)
    # The new loopback is private. An in-process tf.train.Server needs it.
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sh22x", b"lo", IFF_UP))


def _set_read_only(path: bytes, read_only: bool, flags: int) -> None:
    on, off = (MOUNT_ATTR_RDONLY, 0) if read_only else (0, MOUNT_ATTR_RDONLY)
    change = struct.pack("4Q", on, off, 0, 0)
    size = ctypes.c_size_t(len(change))
    _libc("syscall", SYS_MOUNT_SETATTR, ctypes.c_long(AT_FDCWD), path, flags, change, size)


def protect_files(writable: str) -> bool:
    """Make every mount read-only in a mount namespace of our own. Needs Linux 5.12."""
    folder = os.fsencode(writable)
    try:
        enter_namespaces(CLONE_NEWNS)
        _libc("mount", None, b"/", None, MS_REC | MS_PRIVATE, None)
        _libc("mount", folder, folder, None, MS_BIND, None)
        _set_read_only(b"/", True, AT_RECURSIVE)
    except OSError:
        return False
    _set_read_only(folder, False, 0)
    if os.path.isdir("/dev/shm"):  # For multiprocessing's locks.
        _libc("mount", b"tmpfs", b"/dev/shm", b"tmpfs", 0, None)
    os.chdir(os.getcwd())  # The current folder still belongs to the mount underneath.
    return True


def main(writable: str, network: str, *command: str) -> None:
    if network == "off":
        try:
            turn_network_off()
        except OSError as error:
            sys.exit(error.strerror or str(error))
    protected = protect_files(writable)
    if command:
        os.execv(command[0], command)
    print("read-only" if protected else "writable")


if __name__ == "__main__":
    main(*sys.argv[1:])
