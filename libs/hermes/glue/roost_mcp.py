"""Hermes's connections all lead to the helper, which keeps no session, so each request is one plain exchange.

The MCP library's handshake and HTTP client were a third of Hermes's share of a wake, and would end a call after 300 s.
"""

import asyncio
import json
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from acp_adapter.server import HermesACPAgent
from hermes_cli.config import load_config
from mcp.types import CallToolResult, EmptyResult, ListToolsResult
from tools import mcp_tool

from roost_wrap import Original, around


@dataclass
class HelperSession:
    url: str

    async def list_tools(self) -> ListToolsResult:
        return ListToolsResult.model_validate(await self.request("tools/list"))

    async def call_tool(self, name: str, arguments: Any) -> CallToolResult:
        return CallToolResult.model_validate(await self.request("tools/call", name=name, arguments=arguments))

    async def send_ping(self) -> EmptyResult:
        return EmptyResult.model_validate(await self.request("ping"))

    async def request(self, method: str, **params: Any) -> Any:
        address = urlsplit(self.url)
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
        # In HTTP/1.0 a reply is never chunked, and ends with its connection.
        head = f"POST {address.path} HTTP/1.0\r\ncontent-type: application/json\r\ncontent-length: {len(body)}\r\n\r\n"
        reader, writer = await asyncio.open_unix_connection(f"/run/bridges/{address.port}.sock")
        try:
            writer.write(head.encode() + body)
            reply = json.loads((await reader.read()).partition(b"\r\n\r\n")[2])
        finally:
            writer.close()
        if "error" in reply:
            raise RuntimeError(reply["error"]["message"])
        return reply["result"]


async def serve(server: Any, config: dict[str, Any]) -> Any:
    server.session = HelperSession(config["url"])
    await server._discover_tools()
    server._ready.set()
    return await server._wait_for_lifecycle_event()


def start_loop(original: Original) -> None:
    """Hermes does not wait for the loop's thread, so on a busy machine a bot could wake without its connections."""
    original()
    asyncio.run_coroutine_threadsafe(asyncio.sleep(0), mcp_tool._mcp_loop).result()


async def greet(original: Original, *args: Any, **options: Any) -> Any:
    """Hermes only logs a connection that it could not load, and would answer as if the bot had never had it."""
    reply = await original(*args, **options)
    reply.field_meta = {"missing": [name for name in load_config()["mcp_servers"] if name not in mcp_tool._servers]}
    return reply


def apply() -> None:
    around(HermesACPAgent, "initialize")(greet)
    around(mcp_tool, "_ensure_mcp_loop")(start_loop)
    mcp_tool.MCPServerTask._run_http = serve
    # Three denials or tool errors in a row would cut a connection off for a minute.
    mcp_tool._bump_server_error = lambda _name: None
