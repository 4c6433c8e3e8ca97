"""What the launcher does once so that no wake has to, and what a fork must then forget."""

import importlib

import hermes_time
from agent import ssl_verify
from hermes_cli import config
from openai import BaseModel, OpenAI
from openai.types import completion_usage
from openai.types.chat import chat_completion_chunk
from tools import approval

MODULES = """
openai.resources.chat httpcore httpcore._backends.anyio anyio._backends._asyncio netrc unittest.mock
hermes_state agent.agent_init agent.agent_runtime_helpers agent.anthropic_adapter agent.async_utils
agent.aux_accounting agent.chat_completion_helpers agent.coding_context agent.credits_tracker
agent.gemini_native_adapter agent.kanban_stop agent.models_dev agent.rate_limit_tracker agent.ssl_guard
agent.ssl_verify agent.stream_single_writer agent.system_prompt agent.title_generator agent.tool_executor
agent.transports.anthropic agent.transports.bedrock agent.transports.chat_completions agent.transports.codex
agent.turn_finalizer agent.verification_stop agent.verify_hooks hermes_cli.mcp_security hermes_cli.moa_config
hermes_cli.model_normalize hermes_cli.models hermes_cli.nous_subscription hermes_cli.profiles
hermes_cli.runtime_provider hermes_cli.skin_engine tools.checkpoint_manager tools.hook_output_spill
tools.mcp_dashboard_oauth tools.schema_sanitizer tools.tool_search agent.image_routing agent.copilot_acp_client
"""


def load() -> None:
    for name in MODULES.split():
        importlib.import_module(name)
    build_response_models()
    # The first request of a process would work out these headers, and compile the patterns for addresses.
    with OpenAI(base_url="http://127.0.0.1/v1", api_key="none") as client:
        client.platform_headers()
    ssl_verify.resolve_httpx_verify()


def build_response_models() -> None:
    """The OpenAI library builds each model's schema on first use."""
    for module in (chat_completion_chunk, completion_usage):
        for model in vars(module).values():
            if isinstance(model, type) and issubclass(model, BaseModel):
                model.model_rebuild()


def forget_template() -> None:
    config._LOAD_CONFIG_CACHE.clear()
    config._RAW_CONFIG_CACHE.clear()
    config._LAST_EXPANDED_CONFIG_BY_PATH.clear()
    config._HERMES_HOME_ENSURED.clear()
    hermes_time.reset_cache()
    approval.load_permanent_allowlist()
