"""From `--model` to a client."""

from collections.abc import Callable

from protassay.core.errors import InputError, excerpt
from protassay.models.endpoint import EndpointClient
from protassay.models.in_process import TransformersClient
from protassay.models.model import CallOptions, Client, Model
from protassay.models.own_model import OwnModelClient

_CLIENTS: dict[str, Callable[[str, CallOptions], Client]] = {"openai": EndpointClient, "hf": TransformersClient}


def make_client(model: str | Model, options: CallOptions, flag: str = "--model") -> Client:
    if not isinstance(model, str):
        return OwnModelClient(model, options)
    kind, _, name = model.partition(":")
    if kind not in _CLIENTS or not name.strip():
        raise InputError(f'{flag} is "{excerpt(model)}"; expected openai:NAME or hf:NAME')
    return _CLIENTS[kind](name, options)
