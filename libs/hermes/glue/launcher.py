"""Imports Hermes once, then forks it into each sandbox whose host pid arrives on stdin.

Every fork inherits this process's memory, so nothing of a bot is read before the fork.
"""

import gc
import os
import resource
import signal
import socket
import sys
import time
import traceback
from pathlib import Path
from typing import NoReturn

import roost_confine
import roost_main
import roost_patches
import roost_preload

STDIO_SOCKET = "/run/roost/stdio.sock"


def main() -> None:
    roost_confine.check_nesting()
    roost_patches.apply()
    roost_preload.load()
    check_nothing_is_shared()
    # Frozen objects are never visited by the collector, so their pages stay shared between the forks.
    gc.collect()
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    os.write(1, b"ready\n")
    # Unbuffered, or a fork would find other sandboxes' pids waiting on its own stdin.
    with open(0, "rb", buffering=0, closefd=False) as requests:
        for line in requests:
            if os.fork() == 0:
                launch(int(line))


def check_nothing_is_shared() -> None:
    """A thread would vanish with its locks held; a descriptor or shared mapping would link the bots."""
    if len(os.listdir("/proc/self/task")) > 1:
        raise RuntimeError("Importing Hermes started a thread")
    files = [os.readlink(path) for path in Path("/proc/self/fd").iterdir() if int(path.name) > 2 and path.exists()]
    maps = [line for line in Path("/proc/self/maps").read_text().splitlines() if line.split()[1] == "rw-s"]
    if files or maps:
        raise RuntimeError(f"Importing Hermes left files open: {files + maps}")


def launch(sandbox_pid: int) -> NoReturn:
    status = 1
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        roost_confine.enter(sandbox_pid)
        take_over_sandbox()
        roost_preload.forget_template()
        roost_main.run()
        status = 0
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stderr.flush()
        os._exit(status)


def take_over_sandbox() -> None:
    """Takes the place of the shell that holds the sandbox open, which is its second process."""
    variables = Path("/proc/2/environ").read_bytes().split(b"\0")[:-1]
    os.environ.clear()
    os.environ.update(dict(os.fsdecode(variable).split("=", 1) for variable in variables))
    resource.setrlimit(resource.RLIMIT_NPROC, resource.prlimit(2, resource.RLIMIT_NPROC))
    time.tzset()
    os.chdir(os.environ["PWD"])
    for descriptor in (0, 1, 2):
        with socket.socket(socket.AF_UNIX) as stream:
            stream.connect(STDIO_SOCKET)
            os.dup2(stream.fileno(), descriptor)


main()
