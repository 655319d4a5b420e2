"""Where an endpoint is, and the secrets that reach it."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote, urlsplit

from protassay.core.errors import InputError
from protassay.models.model import CallOptions
from protassay.models.request import private_texts

_OPENAI_URL = "https://api.openai.com/v1"
# Servers also echo keys with the middle starred out.
_KEY_LIKE = re.compile(r"\bsk-[\w*.-]{6,}")
_MIN_SECRET_LENGTH = 4
_MIN_SECRET_LENGTH_IN_REPLIES = 12


@dataclass(frozen=True)
class Address:
    url: str
    """Without user, password and query, so safe to show and store."""
    url_with_login: str = field(repr=False)
    query: dict[str, str] = field(repr=False)
    key: str = field(repr=False)
    secrets: tuple[str, ...] = field(repr=False)
    possible_secrets: tuple[str, ...] = field(repr=False)
    """Hidden where an error quotes the request, but not in a reply, which may have been told to use them."""

    def safe_error(self, message: str) -> str:
        return _KEY_LIKE.sub("[hidden]", _hidden(message, (*self.secrets, *self.possible_secrets), _MIN_SECRET_LENGTH))

    def safe_reply(self, reply: str) -> str:
        # A placeholder key such as "EMPTY" is also a word that a reply may use.
        return _hidden(reply, self.secrets, _MIN_SECRET_LENGTH_IN_REPLIES)


def _hidden(text: str, secrets: Iterable[str], shortest: int) -> str:
    for secret in secrets:
        if len(secret) >= shortest:
            text = text.replace(secret, "[hidden]")
    return text


def has_address(options: CallOptions) -> bool:
    return bool(options.base_url or os.environ.get("OPENAI_BASE_URL") or os.environ.get("OPENAI_API_KEY", "").strip())


def find_address(options: CallOptions) -> Address:
    key = os.environ.get("OPENAI_API_KEY", "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError("OPENAI_API_KEY holds characters that no key has; set it again")
    given = options.base_url or os.environ.get("OPENAI_BASE_URL")
    if not (has_address(options) or options.dry_run):
        raise InputError("an openai: model needs --base-url for your own server, or OPENAI_API_KEY for OpenAI's")
    try:
        parts = urlsplit((given or _OPENAI_URL).strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise InputError("the base URL is not usable; expected one like http://localhost:8000/v1")
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    query = dict(parse_qsl(parts.query))
    password = parts.password or parts.username or ""
    return Address(
        url=f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}",
        url_with_login=f"{parts.scheme}://{parts.netloc}{path}",
        query=query,
        key=key,
        secrets=(key, password, unquote(password), *query.values(), *private_texts(options.request, only_secrets=True)),
        possible_secrets=tuple(private_texts(options.request, only_secrets=False)),
    )
