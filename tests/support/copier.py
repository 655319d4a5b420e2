"""A scripted agent that searches once, and copies what it finds."""

import json

from tests.support.chat_server import calling, completion


def copy_top_hit(shown):
    """Of GO terms, each aspect comes from the first hit that has it, as in the `nearest` baseline."""
    by_aspect = {}
    for hit in json.loads(shown)["hits"]:
        for line in hit["annotation"].splitlines():
            by_aspect.setdefault(line.partition(":")[0], line)
    return "\n".join(by_aspect.values())


def copying_model(body, request):
    last = body["messages"][-1]
    if "tools" not in body:
        return completion("I cannot tell.")
    return completion(copy_top_hit(last["content"])) if last["role"] == "tool" else calling("{}")
