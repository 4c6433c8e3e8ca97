"""Moves a process into a running sandbox, and confines it as bubblewrap confines its own command."""

import ctypes
import os
import struct
import time
from pathlib import Path

CLONE_NEWCGROUP = 0x02000000
NAMESPACES = (
    os.CLONE_NEWUSER
    | os.CLONE_NEWNS
    | os.CLONE_NEWPID
    | os.CLONE_NEWNET
    | os.CLONE_NEWIPC
    | os.CLONE_NEWUTS
    | CLONE_NEWCGROUP
)
SYS_PIDFD_OPEN = 434
PR_SET_SECCOMP = 22
PR_CAPBSET_DROP = 24
PR_SET_NO_NEW_PRIVS = 38
SECCOMP_MODE_FILTER = 2
CAPABILITY_VERSION_3 = 0x20080522

libc = ctypes.CDLL(None, use_errno=True)
FILTER = Path(__file__).with_name("seccomp.bpf").read_bytes()
LAST_CAPABILITY = int(Path("/proc/sys/kernel/cap_last_cap").read_text())


class FilterProgram(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


def check_nesting() -> None:
    """Fails on a host that forbids namespaces within the launcher's, or entering them by a pidfd."""
    if child := os.fork():
        if os.waitpid(child, 0)[1] != 0:
            raise RuntimeError("This host does not allow nested namespaces")
        return
    try:
        os.unshare(NAMESPACES)
        os.setns(open_process(os.getpid()), os.CLONE_NEWNET)
    except OSError:
        os._exit(1)
    os._exit(0)


def enter(sandbox_pid: int) -> None:
    """Returns in a new process, a child of the sandbox's first. Nothing of the bot runs there yet."""
    os.setns(open_process(sandbox_pid), NAMESPACES)
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))
    drop_privileges()
    # Only children enter a pid namespace, and only an orphan made inside it passes to its first process.
    if child := os.fork():
        os.waitpid(child, 0)
        os._exit(0)
    if os.fork():
        os._exit(0)
    # Until then the worker would not find it among the sandbox's processes, and would leave it out of the cgroup.
    while os.getppid() != 1:
        time.sleep(0.0002)
    os.setsid()


def drop_privileges() -> None:
    for capability in range(LAST_CAPABILITY + 1):
        prctl(PR_CAPBSET_DROP, capability)
    checked(libc.capset(struct.pack("Ii", CAPABILITY_VERSION_3, 0), bytes(24)))
    prctl(PR_SET_NO_NEW_PRIVS, 1)
    program = FilterProgram(len(FILTER) // 8, FILTER)
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, ctypes.addressof(program))


def open_process(pid: int) -> int:
    # conda-forge's Python is built without os.pidfd_open.
    return checked(libc.syscall(ctypes.c_long(SYS_PIDFD_OPEN), ctypes.c_long(pid), ctypes.c_long(0)))


def prctl(option: int, first: int, second: int = 0) -> None:
    checked(libc.prctl(option, *map(ctypes.c_ulong, (first, second, 0, 0))))


def checked(result: int) -> int:
    if result < 0:
        code = ctypes.get_errno()
        raise OSError(code, os.strerror(code))
    return result
