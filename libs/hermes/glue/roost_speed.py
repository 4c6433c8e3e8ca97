"""Removes work that Hermes repeats on every wake and that has no use behind Roost's helper."""

import copy
import functools
import logging
import marshal
import os
import re
import ssl
import types
from typing import Any

import httpx._transports.default
import run_agent
from acp_adapter import server
from agent import model_metadata, redact, ssl_guard, ssl_verify, usage_pricing
from hermes_cli import auth, config, nous_account
from openai import NotGiven, Omit
from openai.resources.chat.completions import completions
from tools import schema_sanitizer

from roost_wrap import Original, around

CA_VARIABLES = ("HERMES_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


def apply() -> None:
    # Hermes's own log keeps its warnings. Formatting and redacting the rest was a tenth of a turn.
    logging.disable(logging.INFO)
    copy_plain_data_quickly()
    load_certificates_once()
    redact_long_words_quickly()
    skip_probes()
    send_requests_as_they_are()
    skip_accounts()
    prepare_the_next_client()


def copy_plain_data_quickly() -> None:
    """The configuration is copied some fifty times in a wake, and each tool's schema once."""
    config.copy = schema_sanitizer.copy = types.SimpleNamespace(**{**vars(copy), "deepcopy": copy_plain})


def copy_plain(value: Any) -> Any:
    try:
        return marshal.loads(marshal.dumps(value))
    except ValueError:
        return copy.deepcopy(value)


def load_certificates_once() -> None:
    """Every HTTP client would parse the CA bundle again, into a few megabytes of its own."""
    contexts: dict[object, ssl.SSLContext] = {}

    def reuse(original: Original, *args: Any, **options: Any) -> Any:
        if args or options.get("cert") or options.get("verify", True) is not True:
            return original(*args, **options)
        key = (original, *options.items(), *map(os.environ.get, CA_VARIABLES))
        if key not in contexts:
            contexts[key] = original(**options)
        return contexts[key]

    around(httpx._transports.default, "create_ssl_context")(reuse)
    ssl_verify.ssl = types.SimpleNamespace(
        **{**vars(ssl), "create_default_context": functools.partial(reuse, ssl.create_default_context)}
    )
    ssl_guard.verify_ca_bundle = lambda: None


def redact_long_words_quickly() -> None:
    """One pattern took 45 s over a word of 50,000 characters. It is now tried only shortly before an equals sign."""
    pattern = redact._CFG_DOTTED_RE
    before_equals = r"(?=[\w.-]{1,128}+(?: key[\w.-]{0,128}+)?=)"
    redact._CFG_DOTTED_RE = re.compile(f"{before_equals}(?:{pattern.pattern})", pattern.flags)


def skip_probes() -> None:
    """The helper is no local model server, Roost does the pricing, and nobody picks a model over ACP."""
    model_metadata.detect_local_server_type = lambda *_, **__: None
    usage_pricing.fetch_endpoint_model_metadata = lambda *_, **__: {}
    server.HermesACPAgent._build_model_state = lambda *_: None
    server.build_auth_methods = list


def send_requests_as_they_are() -> None:
    """The OpenAI library walks every message and tool against its types, only to drop unset parameters."""

    @around(completions, "maybe_transform")
    def drop_unset(_original: Original, body: dict[str, Any], _type: object) -> dict[str, Any]:
        return {name: value for name, value in body.items() if not isinstance(value, NotGiven | Omit)}


def skip_accounts() -> None:
    """Each tool's check would search the disk for a Nous account and for a parent profile's keys. A bot has neither."""
    signed_out = nous_account.NousPortalAccountInfo(logged_in=False, source="none", fresh=False)
    nous_account.get_nous_portal_account_info = lambda **_: signed_out
    auth._global_auth_file_path = lambda: None


def prepare_the_next_client() -> None:
    """Each model request gets a new HTTP client, which can be built while nobody is waiting."""

    @around(run_agent.AIAgent, "_create_request_openai_client")
    def create(original: Original, agent: Any, **options: Any) -> Any:
        settings, client = vars(agent).pop("roost_next_client", (None, None))
        return client if settings == agent._client_kwargs else original(agent, **options)

    @around(run_agent.AIAgent, "run_conversation")
    def run(original: Original, agent: Any, *args: Any, **options: Any) -> Any:
        result = original(agent, *args, **options)
        agent.roost_next_client = (dict(agent._client_kwargs), agent._create_request_openai_client(reason="next"))
        return result
