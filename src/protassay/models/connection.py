"""HTTP to one endpoint. aiohttp, because the openai client takes several times the CPU time for each request."""

import asyncio
import os
import ssl
from base64 import b64encode
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import aiohttp_socks
import certifi
import truststore

from protassay.core.errors import ModelError
from protassay.core.limits import MAX_REPLY_BYTES
from protassay.core.version import __version__
from protassay.models.address import Address
from protassay.models.model import CallError, UnreachableError
from protassay.models.refusals import read_refusal

CONNECT_TIMEOUT = 4.0
# Less than the 5 s after which uvicorn, and so vLLM, closes an idle connection.
_MAX_IDLE_SECONDS = 4.0
# JSON may spend six bytes on a character.
_MAX_BODY_BYTES = 6 * MAX_REPLY_BYTES
_MAX_HEADER_BYTES = 100_000
_ACCOUNT_HEADERS = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}


class Connection:
    """Made, used and closed on one event loop."""

    def __init__(self, address: Address) -> None:
        self._address, self._proxy, self._headers = address, _proxy(address.url), _headers(address)
        connector: Callable[..., aiohttp.TCPConnector] = aiohttp.TCPConnector
        if self._proxy and self._proxy.startswith("socks"):
            connector, self._proxy = partial(_socks_connector, self._proxy), None
        self._session = aiohttp.ClientSession(
            connector=connector(limit=0, keepalive_timeout=_MAX_IDLE_SECONDS, ssl=_trusted_authorities(address.url)),
            timeout=aiohttp.ClientTimeout(connect=CONNECT_TIMEOUT),
            max_field_size=_MAX_HEADER_BYTES,
        )

    async def send(self, path: str, fields: Mapping[str, Any] | None, timeout: float) -> bytes:
        """POST the fields, or GET without any. Return the body, or raise `Refusal` or `CallError`."""
        method, url, body = "GET" if fields is None else "POST", f"{self._address.url}/{path}", bytearray()
        try:
            async with (
                asyncio.timeout(timeout),
                self._session.request(
                    method, url, params=self._address.query, headers=self._headers, json=fields, proxy=self._proxy
                ) as response,
            ):
                async for chunk in response.content.iter_any():
                    body += chunk
                    if len(body) > _MAX_BODY_BYTES:
                        raise CallError(f"the reply is longer than the limit of {MAX_REPLY_BYTES // 10**6} MB")
        except aiohttp.ConnectionTimeoutError:
            raise UnreachableError(f"no connection within {CONNECT_TIMEOUT:g} s", transient=True) from None
        except aiohttp.ClientConnectorError as error:
            cause = "connection refused" if isinstance(error.os_error, ConnectionRefusedError) else str(error.os_error)
            raise UnreachableError(cause, transient=True) from None
        except aiohttp.ClientHttpProxyError as error:
            raise UnreachableError(f"the proxy answered HTTP {error.status}", transient=True) from None
        except (aiohttp_socks.ProxyError, aiohttp_socks.ProxyConnectionError, ssl.SSLCertVerificationError) as error:
            raise UnreachableError(str(error), transient=True) from None
        except TimeoutError:
            raise CallError(f"no reply within {timeout:g} s; see --timeout", transient=True) from None
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise CallError(f"the connection broke: {error}", transient=True) from None
        if response.status // 100 != 2:
            raise read_refusal(response.status, body.decode(errors="replace"), response.headers)
        return bytes(body)

    async def close(self) -> None:
        await self._session.close()


def _headers(address: Address) -> dict[str, str]:
    """The environment's variables are those that the openai client reads."""
    headers = {"Accept": "application/json", "User-Agent": f"protassay/{__version__}"}
    headers["Authorization"] = f"Bearer {address.key or 'none'}"
    headers |= {name: os.environ[variable] for name, variable in _ACCOUNT_HEADERS.items() if os.environ.get(variable)}
    custom = (line.partition(":") for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines())
    headers |= {name.strip().title(): value.strip() for name, colon, value in custom if colon}
    if (login := urlsplit(address.url_with_login)).username or login.password:
        pair = unquote(f"{login.username}:{login.password or ''}")
        headers["Authorization"] = f"Basic {b64encode(pair.encode()).decode()}"
    return headers


def _proxy(url: str) -> str | None:
    """aiohttp can read the environment itself, but does so again for each request."""
    parts, proxies = urlsplit(url), getproxies()
    if not (proxy := proxies.get(parts.scheme) or proxies.get("all")):
        return None
    # urllib does not know these entries of NO_PROXY: a star among others, a bare IPv6 address, and a URL.
    names = {"*", parts.hostname, f"{parts.scheme}://{parts.hostname}", f"{parts.scheme}://{parts.netloc}"}
    if proxy_bypass(parts.netloc) or names.intersection(map(str.strip, proxies.get("no", "").lower().split(","))):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _socks_connector(proxy: str, **settings: Any) -> aiohttp.TCPConnector:
    try:
        return aiohttp_socks.ProxyConnector.from_url(proxy.replace("socks5h:", "socks5:", 1), rdns=True, **settings)
    except ValueError:  # Its message may show the proxy's password.
        raise ModelError("the environment's SOCKS proxy must have the form socks5://HOST:PORT") from None


def _trusted_authorities(url: str) -> ssl.SSLContext:
    if os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR"):
        return ssl.create_default_context()
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if url.startswith("https:"):
        # A slim container has no authorities of its own.
        context.load_verify_locations(certifi.where())
    return context
