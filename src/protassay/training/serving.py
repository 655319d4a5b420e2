"""Running an environment's server until it is told to stop."""

import ipaddress
import os
import signal
import socket
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec

from protassay.core.errors import InputError
from protassay.core.progress import notices
from protassay.runs.inference.search_tool import SearchTool
from protassay.training.catalogue import Catalogue


@dataclass(frozen=True)
class Served:
    """Where a server listens, what it serves, each split's number of tasks, and the mean reward of shortcuts.

    `environments` has the reward of each environment, with any published one that stands beside the task's own.
    """

    url: str
    environment: str
    reward: str
    splits: dict[str, int]
    shortcuts: dict[str, float] = field(default_factory=dict)
    environments: dict[str, str] = field(default_factory=dict)


def listen(host: str, port: int, token: str | None) -> socket.socket:
    if not find_spec("openreward"):
        raise InputError('serving needs the OpenReward SDK; in a clone, run: pip install ".[serve]"')
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error}") from None
    # asyncio would do this only for a socket of its own making.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if not token and not ipaddress.ip_address(listener.getsockname()[0]).is_loopback:
        notices.warning(
            "Anyone who can reach %s can play, and probe the answers through the reward; set --token.", host
        )
    return listener


def run_server(
    catalogues: Sequence[Catalogue],
    listener: socket.socket,
    token: str | None,
    max_episodes: int,
    search_tool: SearchTool | None,
    on_ready: Callable[[Served], object],
) -> None:
    """The task's own catalogue comes first."""
    # The SDK reads this on import, and otherwise logs several lines for each episode.
    os.environ.setdefault("OPENREWARD_LOG_LEVEL", "ERROR")
    import uvicorn
    from openreward.environments import Server

    from protassay.training.environment import make_environments, served_splits
    from protassay.training.gate import guarded
    from protassay.training.routing import routed

    catalogue, rewards = catalogues[0], {each.name: each.reward for each in catalogues}
    # A request that names no environment gets the SDK's first. Clients of a published one rely on that.
    environments = make_environments(catalogues[::-1], max_episodes, search_tool)
    # Not `Server.run`, which asks PyPI for updates and may export metrics.
    sdk = Server(environments, return_errors="none").app
    sdk.add_middleware(routed, rewards)
    app = guarded(sdk, token)
    server = uvicorn.Server(
        uvicorn.Config(app, log_level="warning", timeout_keep_alive=60, timeout_graceful_shutdown=5)
    )
    host, port = listener.getsockname()[:2]
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    sizes = {name: len(items) for name, (_, items) in served_splits(catalogue).items()}
    # uvicorn raises the signal again once it has shut down, which would end the process as killed.
    in_main_thread = threading.current_thread() is threading.main_thread()
    before = signal.signal(signal.SIGTERM, server.handle_exit) if in_main_thread else None
    try:
        on_ready(Served(url, catalogue.name, catalogue.reward, sizes, environments=rewards))
        server.run([listener])
    finally:
        if in_main_thread:
            signal.signal(signal.SIGTERM, before or signal.SIG_DFL)
