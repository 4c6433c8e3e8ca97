"""What the launcher does once so that no wake has to, and what a fork must then forget."""

import gc
import importlib
import os
from pathlib import Path

import hermes_state

MODULES = """
openai openai.resources.chat
"""

at_start = dict(item.split("=", 1) for item in Path("/proc/self/environ").read_text().split("\0")[:-1])


def load() -> None:
    for name in MODULES.split():
        importlib.import_module(name)
    for candidate in gc.get_objects():
        if type(candidate) is hermes_state.SessionDB:
            candidate.close()
    gc.collect()


def replace_environment(variables: dict[str, str]) -> None:
    """Keeps only what Hermes itself set on import, as it would have in a cold start."""
    set_by_hermes = {name: value for name, value in os.environ.items() if name not in at_start}
    os.environ.clear()
    os.environ.update({**set_by_hermes, **variables})


def forget_template() -> None:
    pass
