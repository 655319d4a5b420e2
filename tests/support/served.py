"""A real `protassay serve` process, and the SDK's own client."""

import json
import os
from contextlib import contextmanager

import pytest

from tests.support.commands import start


@contextmanager
def serving(data, *flags, key="none", name=None, **environment):
    """Yield the client's environment, with the server's `url` and `process`."""
    os.environ["OPENREWARD_DISABLE_UPDATE_CHECK"] = "1"
    openreward = pytest.importorskip("openreward", reason='needs the serve extra: pip install ".[serve]"')
    process = start("serve", data, "--port", 0, "--json", *flags, env=os.environ | environment)
    try:
        announced = "".join(
            iter(process.stdout.readline, "}\n") if process.stdout.read(1) else pytest.fail(process.stderr.read())
        )
        served = json.loads(f"{{{announced}}}")
        url = served["url"].replace("0.0.0.0", "127.0.0.1")
        with pytest.MonkeyPatch.context() as patch:
            for variable in ("OPENREWARD_API_URL", "OPENREWARD_SESSION_URL"):
                patch.setenv(variable, url)
            with openreward.OpenReward(api_key=key).environments as environments:
                client = environments.get(name=name or served["environment"], base_url=url)
                client.url, client.process, client.served, client.others = url, process, served, environments
                yield client
    finally:
        process.kill()
        process.communicate()


def play(client, task, reply):
    with client.session(task=task) as session:
        return session.call_terminal_tool(reply)
