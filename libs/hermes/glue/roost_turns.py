"""Makes Hermes report a turn exactly: each tool call, a failure, and work that goes on afterwards."""

import asyncio
import json
import threading
import uuid
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any, Literal

import acp
import run_agent
from acp_adapter import edit_approval, server
from agent import background_review
from agent.display import _detect_tool_failure
from hermes_cli.config import load_config
from hermes_constants import PARTIAL_STREAM_STUB_ID

from roost_wrap import Original, around

MAX_OUTPUT_CHARACTERS = 100_000
MAX_INPUT_CHARACTERS = 500_000


@dataclass
class Turn:
    connection: Any
    session_id: str
    loop: asyncio.AbstractEventLoop
    failure: str | None = None
    cut_short: Literal["max_tokens", "max_turn_requests"] | None = None
    # Some providers number their calls from zero in every reply, so their ids cannot name a row.
    rows: dict[str, list[str]] = field(default_factory=dict)

    def send(self, message: Coroutine[Any, Any, None]) -> None:
        asyncio.run_coroutine_threadsafe(message, self.loop).result()

    def tool_started(self, call_id: str, name: str, arguments: Any) -> None:
        # The helper shows its own calls, which Roost knows by this prefix.
        if name in load_config()["roost"]["routed_tools"]:
            name = f"mcp__{name}"
        row = uuid.uuid4().hex
        self.rows.setdefault(call_id, []).append(row)
        text = json.dumps(arguments, default=str)
        shown = arguments if len(text) <= MAX_INPUT_CHARACTERS else {"truncated": text[:MAX_INPUT_CHARACTERS]}
        self.send(self.connection.session_update(self.session_id, acp.start_tool_call(row, name, raw_input=shown)))

    def tool_finished(self, call_id: str, name: str, _arguments: Any, result: Any) -> None:
        output = result if isinstance(result, str) else json.dumps(result, default=str)
        update = acp.update_tool_call(
            self.rows[call_id].pop(0),
            status="failed" if has_failed(name, result) else "completed",
            content=[acp.tool_content(acp.text_block(output[:MAX_OUTPUT_CHARACTERS]))],
        )
        self.send(self.connection.session_update(self.session_id, update))


def has_failed(tool: str, result: Any) -> bool:
    # Hermes looks for the word "error", which a page that was read well has too.
    if tool == "web_extract" and '"error": null' in result:
        return False
    return bool(_detect_tool_failure(tool, result)[0])


def turn_of(agent: Any) -> Turn | None:
    """None for sub-agents and memory reviews."""
    return getattr(agent, "roost_turn", None)


def apply() -> None:
    report_tools()
    report_failures()
    fail_on_a_broken_stream()
    mark_turn_requests()
    report_reviews()


def report_tools() -> None:
    # Hermes's own reports lack the tool's name, come a step late, and leave some calls open.
    server.make_tool_progress_cb = server.make_step_cb = lambda *_, **__: None
    # Roost allows every edit, so a question would only carry the whole file across twice.
    edit_approval.make_acp_edit_approval_requester = lambda *_, **__: None

    @around(server.HermesACPAgent, "prompt")
    async def prompt(original: Original, adapter: Any, *, session_id: str, **options: Any) -> Any:
        turn = Turn(adapter._conn, session_id, asyncio.get_running_loop())
        agent = adapter.session_manager.get_session(session_id).agent
        # A stop that came just as the last turn ended would end this one.
        agent.clear_interrupt()
        agent.roost_turn = turn
        agent.tool_start_callback = turn.tool_started
        agent.tool_complete_callback = turn.tool_finished
        reply = await original(adapter, session_id=session_id, **options)
        if turn.cut_short and reply.stop_reason == "end_turn":
            reply.stop_reason = turn.cut_short
        if turn.failure:
            reply.field_meta = {"failure": turn.failure}
        return reply


def report_failures() -> None:
    """An error would be sent as if it were the bot's answer, and a turn that met a limit as complete."""

    @around(run_agent.AIAgent, "run_conversation")
    def run(original: Original, agent: Any, *args: Any, **options: Any) -> Any:
        turn = turn_of(agent)
        if turn is None:
            return original(agent, *args, **options)
        try:
            result = original(agent, *args, **options)
        except Exception as error:
            result = {"error": f"{type(error).__name__}: {error}"}
        if result.get("interrupted"):
            return end_unanswered(agent, result, "[The user stopped this turn.]")
        if str(result.get("turn_exit_reason")).startswith("max_iterations_reached"):
            turn.cut_short = "max_turn_requests"
            # The summary was not streamed, and without this it is sent only if nothing else was.
            result["response_transformed"] = True
        if result.get("final_response") and str(result.get("error")).startswith("Response remained truncated"):
            turn.cut_short = "max_tokens"
        elif result.get("failed") or result.get("error"):
            turn.failure = str(result.get("error") or result.get("final_response") or "The turn failed.")
            return end_unanswered(agent, result, "[This turn ended without an answer.]")
        return {**result, "final_response": result.get("final_response") or ""}


def fail_on_a_broken_stream() -> None:
    """Hermes would write a request to continue into the history, in the user's name, and try three more times."""

    @around(run_agent.AIAgent, "_interruptible_streaming_api_call")
    def stream(original: Original, agent: Any, *args: Any, **options: Any) -> Any:
        response = original(agent, *args, **options)
        if turn_of(agent) and getattr(response, "id", None) == PARTIAL_STREAM_STUB_ID:
            raise RuntimeError("The model's answer was cut off.")
        return response


def end_unanswered(agent: Any, result: dict[str, Any], note: str) -> dict[str, Any]:
    """Hermes joins an unanswered message to the next, so the model would take up a stopped request again."""
    messages = result.get("messages")
    if messages and messages[-1]["role"] != "assistant":
        messages.append({"role": "assistant", "content": note})
        agent._persist_session(messages, messages[:-1])
    return {**result, "final_response": ""}


def mark_turn_requests() -> None:
    @around(run_agent.AIAgent, "_build_api_kwargs")
    def build(original: Original, agent: Any, *args: Any, **options: Any) -> Any:
        request = original(agent, *args, **options)
        if turn_of(agent):
            request["extra_headers"] = {**request.get("extra_headers", {}), "x-roost-purpose": "turn"}
        return request


def report_reviews() -> None:
    """A memory review is a thread, which cannot be seen from outside, and must finish before the bot sleeps."""
    running: set[object] = set()
    lock = threading.Lock()

    @around(background_review, "spawn_background_review_thread")
    def prepare(original: Original, agent: Any, *args: Any, **options: Any) -> tuple[Callable[[], None], str]:
        review, instructions = original(agent, *args, **options)
        turn = turn_of(agent)
        if turn is None:
            return review, instructions

        def report(change: Callable[[object], None]) -> None:
            with lock:
                change(review)
                turn.send(turn.connection.ext_notification("roost/background", {"busy": bool(running)}))

        def run() -> None:
            try:
                review()
            finally:
                report(running.discard)

        report(running.add)
        return run, instructions
