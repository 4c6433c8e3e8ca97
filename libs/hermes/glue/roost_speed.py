"""Removes work that Hermes repeats on every wake and that has no use behind Roost's helper."""

import copy
import functools
import os
import ssl
import types
from typing import Any

import httpx._transports.default
from acp_adapter import server
from agent import model_metadata, ssl_guard, ssl_verify, usage_pricing
from hermes_cli import config
from openai import NotGiven, Omit
from openai.resources.chat.completions import completions

from roost_wrap import Original, around

CA_VARIABLES = ("HERMES_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
SCALARS = (str, int, float, bool, type(None))


def apply() -> None:
    copy_configuration_quickly()
    load_certificates_once()
    skip_probes()
    send_requests_as_they_are()


def copy_configuration_quickly() -> None:
    """The configuration is copied some fifty times in a wake, and is plain data."""
    config.copy = types.SimpleNamespace(**{**vars(copy), "deepcopy": copy_plain})


def copy_plain(value: Any) -> Any:
    if type(value) is dict:
        return {key: item if type(item) in SCALARS else copy_plain(item) for key, item in value.items()}
    if type(value) is list:
        return [copy_plain(item) for item in value]
    return value if type(value) in SCALARS else copy.deepcopy(value)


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
