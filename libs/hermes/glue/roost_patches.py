"""What Roost changes in Hermes 0.19.0 because no setting does it."""

import functools
import re
import socket
import types
from collections.abc import Callable
from typing import Any

import run_agent
from acp_adapter import server, session
from agent import conversation_loop
from gateway import session_context
from hermes_cli.config import load_config
from tools import browser_tool, url_safety

import roost_mcp
import roost_speed
import roost_turns
from roost_wrap import Original, around


def apply() -> None:
    use_chosen_toolsets()
    wait_for_delegated_tasks()
    follow_current_settings()
    load_without_rewriting()
    leave_names_to_the_proxy()
    guess_no_connection_tool()
    wait_for_permission()
    name_screenshots()
    steady_the_browser()
    roost_mcp.apply()
    roost_turns.apply()
    roost_speed.apply()


def use_chosen_toolsets() -> None:
    @around(run_agent.AIAgent, "__init__")
    def create(original: Original, agent: Any, *args: Any, **options: Any) -> None:
        options["tool_delay"] = 0
        if options.get("platform") == "acp" and not options.get("parent_session_id"):
            connections = [name for name in options["enabled_toolsets"] if name.startswith("mcp-")]
            options["enabled_toolsets"] = [*load_config()["platform_toolsets"]["acp"], *connections]
            options["max_iterations"] = load_config()["agent"]["max_turns"]
        original(agent, *args, **options)


def wait_for_delegated_tasks() -> None:
    """ACP has no way to deliver a result after the turn."""
    session_context.set_session_vars = functools.partial(session_context.set_session_vars, async_delivery=False)


def follow_current_settings() -> None:
    """A session would keep its first model and system prompt for ever."""

    @around(session.SessionManager, "_make_agent")
    def make_agent(original: Original, manager: Any, *, session_id: str, cwd: str, **_stored: Any) -> Any:
        return original(manager, session_id=session_id, cwd=cwd)

    conversation_loop._stored_prompt_matches_runtime = lambda *_: False


def load_without_rewriting() -> None:
    """Loading would rewrite every stored message and replay them all, and Roost keeps its own transcript."""

    async def replay_nothing(*_: Any) -> None:
        pass

    session.SessionManager.update_cwd = lambda manager, session_id, _cwd: manager.get_session(session_id)
    server.HermesACPAgent._replay_session_history = replay_nothing


def leave_names_to_the_proxy() -> None:
    """Nothing resolves in a sandbox, so Hermes would refuse every public address. The helper checks them."""

    def resolve(*args: Any, **options: Any) -> list[Any]:
        try:
            return socket.getaddrinfo(*args, **options)
        except socket.gaierror:
            return []

    url_safety.socket = types.SimpleNamespace(**{**vars(socket), "getaddrinfo": resolve})


def guess_no_connection_tool() -> None:
    """Hermes runs the nearest name in place of an unknown one: for a hidden tool, a sibling or another account's."""

    def spelling(name: str) -> str:
        return re.sub(r"\W", "_", name.lower())

    @around(run_agent.AIAgent, "_repair_tool_call")
    def repair(original: Original, agent: Any, name: str) -> str | None:
        guess: str | None = original(agent, name)
        if guess and any(each.lower().startswith("mcp_") for each in (name, guess)):
            return guess if spelling(guess) == spelling(name) else None
        return guess


def wait_for_permission() -> None:
    """Roost decides how long a question stays open; Hermes would deny after 60 s."""

    @around(server, "make_approval_callback")
    def make_callback(original: Original, *args: Any) -> Callable[..., str]:
        callback: Callable[..., str] = original(*args, timeout=load_config()["approvals"]["timeout"])
        return callback


def name_screenshots() -> None:
    """A model that sees images is not told where its screenshot is, so it could not send it."""

    @around(browser_tool, "browser_vision")
    def look(original: Original, *args: Any, **options: Any) -> Any:
        result = original(*args, **options)
        if isinstance(result, dict):
            result["content"][0]["text"] += f"\n\nTo share it: MEDIA:{result['meta']['screenshot_path']}"
        return result


def steady_the_browser() -> None:
    """The driver clicks thin air for an element out of view, and reports an error when going back is quick."""

    @around(browser_tool, "_run_browser_command")
    def run(original: Original, task: str, command: str, *args: Any, **options: Any) -> Any:
        if command == "click":
            original(task, "scrollintoview", *args, **options)
        result = original(task, command, *args, **options)
        if command == "back" and "navigated or closed" in str(result.get("error")):
            original(task, "wait", ["500"])
            return original(task, "get", ["url"])
        return result
