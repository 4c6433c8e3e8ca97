"""Replacing one of Hermes's functions with another that calls it."""

import functools
from collections.abc import Callable
from typing import Any

type Original = Callable[..., Any]


def around(owner: object, name: str) -> Callable[[Callable[..., Any]], None]:
    """The decorated function takes the place of `owner.name`, and gets the original as its first argument."""

    def install(replacement: Callable[..., Any]) -> None:
        original = getattr(owner, name)

        @functools.wraps(original)
        def call(*args: Any, **options: Any) -> Any:
            return replacement(original, *args, **options)

        setattr(owner, name, call)

    return install
