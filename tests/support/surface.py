"""The public surface as plain data. `python -m tests.support.surface` prints it, to be kept as a release's fixture."""

import dataclasses
import inspect
import json

import typer.main

import protassay
from protassay import rewards
from protassay.cli.main import app


def parameters(function):
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        place = "keyword" if each.kind == each.KEYWORD_ONLY else position
        has_default = each.default is not each.empty and not callable(each.default)
        yield f"{each.name} at {place}"
        yield from [f"{each.name}={each.default!r}"] * has_default


def members(value):
    if hasattr(value, "model_json_schema"):
        schema = value.model_json_schema()
        return [name for model in (schema, *schema.get("$defs", {}).values()) for name in model["properties"]]
    if dataclasses.is_dataclass(value):
        return [each.name for each in dataclasses.fields(value)]
    return list(parameters(value)) if inspect.isfunction(value) or value is rewards.TrlReward else []


def flags(command, name="protassay"):
    yield name, [flag for each in command.params for flag in (*each.opts, *each.secondary_opts) if flag[0] == "-"]
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from flags(subcommand, f"{name} {word}")


def surface():
    names = {name: members(getattr(module, name)) for module in (protassay, rewards) for name in module.__all__}
    return {name: sorted(set(parts)) for name, parts in (names | dict(flags(typer.main.get_command(app)))).items()}


if __name__ == "__main__":
    print("{\n" + ",\n".join(f"{json.dumps(name)}: {json.dumps(parts)}" for name, parts in surface().items()) + "\n}")
