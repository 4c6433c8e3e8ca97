"""Runs in the bot's sandbox, once its own settings can be read."""

import json
import os
from collections.abc import Callable
from typing import Any

import httpx
from acp_adapter import entry
from hermes_cli.config import load_config
from tools import env_passthrough
from tools.registry import registry

import roost_tool_server


def run() -> None:
    config = load_config()["roost"]
    for name in config["hidden_tools"]:
        registry.get_entry(name).check_fn = lambda: False
    for name, url in config["routed_tools"].items():
        tool = registry.get_entry(name)
        tool.handler, tool.is_async, tool.check_fn = routed(name, url), False, None
    # Hermes keeps names such as GH_TOKEN from commands, even when the owner set them for just that.
    env_passthrough._is_hermes_provider_credential = lambda _name: False
    if os.environ.pop("ROOST_SERVE", None) == "tools":
        roost_tool_server.serve()
    else:
        entry.main([])


def routed(name: str, url: str) -> Callable[..., str]:
    """Hermes's own clients give up in seconds and hide the cause of a refusal, so the helper answers instead."""

    def call(arguments: dict[str, Any], **_: Any) -> str:
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        reply = httpx.post(url, json=request, timeout=None).json()
        if "error" in reply:
            return json.dumps({"error": reply["error"]["message"]})
        text = "\n".join(block.get("text", "") for block in reply["result"]["content"])
        return json.dumps({"error": text}) if reply["result"].get("isError") else text

    return call
