"""Serves Hermes's tools outside a turn, as JSON-RPC lines on stdio, through one idle agent."""

import contextvars
import json
import os
import queue
import threading
import uuid
from typing import Any

import run_agent
from gateway import session_context
from hermes_cli.config import load_config
from hermes_cli.runtime_provider import resolve_runtime_provider
from hermes_state import SessionDB
from model_tools import coerce_tool_args
from tools import approval, file_tools, interrupt

from roost_turns import has_failed

# As JSON escapes, these still fit in one frame beside an image.
MAX_TEXT_CHARACTERS = 500_000
MAX_IMAGE_CHARACTERS = 5_000_000

current_call: contextvars.ContextVar[int | None] = contextvars.ContextVar("call", default=None)


class Wire:
    """Takes stdin and stdout for itself, so that neither Hermes nor a command can write between the frames."""

    def __init__(self) -> None:
        self.lines = os.fdopen(os.dup(0), encoding="utf-8")
        self.output = os.fdopen(os.dup(1), "w", buffering=1)
        os.dup2(2, 1)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        self.lock = threading.Lock()
        self.waiting: dict[str, queue.Queue[dict[str, Any]]] = {}

    def send(self, frame: dict[str, Any]) -> None:
        with self.lock:
            self.output.write(json.dumps({"jsonrpc": "2.0", **frame}) + "\n")

    def ask(self, method: str, **params: Any) -> dict[str, Any]:
        """Roost decides how long a question stays open."""
        question = uuid.uuid4().hex
        answers = self.waiting[question] = queue.Queue()
        self.send({"id": question, "method": method, "params": {"call": current_call.get(), **params}})
        return answers.get()


class ToolServer:
    def __init__(self) -> None:
        self.wire = Wire()
        self.session = f"tools-{uuid.uuid4().hex}"
        self.threads: dict[int, int] = {}
        # Without the first, dangerous commands run unasked. Sub-agents' threads find the session by the second.
        os.environ.update(HERMES_EXEC_ASK="1", HERMES_SESSION_KEY=self.session)
        approval.register_gateway_notify(self.session, self.approve)
        config, runtime = load_config(), resolve_runtime_provider()
        self.agent = run_agent.AIAgent(
            **{key: runtime[key] for key in ("provider", "base_url", "api_key", "api_mode")},
            model=config["model"]["default"],
            session_id=self.session,
            session_db=SessionDB(),
            quiet_mode=True,
            enabled_toolsets=config["platform_toolsets"]["acp"],
            clarify_callback=self.clarify,
        )

    def approve(self, data: dict[str, Any]) -> None:
        answer = self.wire.ask("permission", command=data["command"], description=data["description"])
        # Hermes's own resolver answers the oldest request, which is the wrong one when two wait.
        with approval._lock:
            request = next(each for each in approval._gateway_queues[self.session] if each.data is data)
        request.result = "once" if answer.get("allowed") is True else "deny"
        request.event.set()

    def clarify(self, question: str, choices: list[str] | None) -> str:
        answer = self.wire.ask("question", question=question, choices=choices or [])
        return str(answer.get("text", "(No answer was given.)"))

    def call(self, request: int, params: dict[str, Any]) -> None:
        call, name = params["call"], params["name"]
        current_call.set(call)
        self.threads[call] = threading.get_ident()
        interrupt.set_interrupt(False)
        try:
            session_context.set_session_vars(session_key=self.session, session_id=self.session)
            # Hermes refuses a repeated read, to keep a model from looping.
            file_tools.reset_file_dedup(self.session)
            file_tools.notify_other_tool_call(self.session)
            result = self.agent._invoke_tool(name, coerce_tool_args(name, params["input"]), self.session, str(call))
        except Exception as error:
            result = json.dumps({"error": f"{type(error).__name__}: {error}"})
        finally:
            del self.threads[call]
        self.wire.send({"id": request, "result": describe(name, result)})

    def run(self) -> None:
        for line in self.wire.lines:
            frame = json.loads(line)
            match frame.get("method"):
                case "tools/list":
                    self.wire.send({"id": frame["id"], "result": [tool["function"] for tool in self.agent.tools]})
                case "tools/call":
                    threading.Thread(target=self.call, args=(frame["id"], frame["params"]), daemon=True).start()
                case "tools/cancel" if thread := self.threads.get(frame["params"]["call"]):
                    interrupt.set_interrupt(True, thread)
                case None:
                    self.wire.waiting.pop(frame["id"]).put(frame.get("result") or {})


def describe(name: str, result: Any) -> dict[str, Any]:
    failed = has_failed(name, result)
    parts: Any = result["content"] if isinstance(result, dict) else [{"type": "text", "text": str(result)}]
    text = "\n".join(part["text"] for part in parts if part["type"] == "text")
    images = [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]
    if sum(map(len, images)) > MAX_IMAGE_CHARACTERS:
        text, images = f"{text}\n[The image is too large to return.]", []
    return {"ok": not failed, "text": text[:MAX_TEXT_CHARACTERS], "length": len(text), "images": images}


def serve() -> None:
    ToolServer().run()
