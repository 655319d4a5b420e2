"""Play a served environment with any OpenAI-compatible model. Needs the extra `serve`.

Usage: python examples/agent.py ENVIRONMENT_URL MODEL_URL MODEL [--name go] [--split train] [--episodes 5]
"""

import argparse
import json
import os
from functools import partial
from statistics import mean

from openai import NOT_GIVEN, OpenAI
from openreward import OpenReward
from openreward.api.errors import ToolCallError

MAX_TURNS = 20


def play(session, ask) -> float:
    """Pass the model's tool calls to the environment, until it answers or is cut off."""
    tools = [
        {"type": "function", "function": {"name": each.name, "description": each.description, "parameters": schema}}
        for each in session.list_tools()
        for schema in [each.input_schema]
    ]
    messages = [{"role": "user", "content": block.text} for block in session.get_prompt()]
    for _ in range(MAX_TURNS):
        message = ask(messages=messages, tools=tools or NOT_GIVEN).choices[0].message
        if not message.tool_calls:
            return session.call_terminal_tool(message.content or "").reward
        messages.append(message)
        for call in message.tool_calls:
            try:
                output = session.call_tool(call.function.name, json.loads(call.function.arguments or "{}"))
            except (ValueError, ToolCallError) as error:
                shown = f"error: {error}"
            else:
                if output.finished:
                    return output.reward
                shown = output.blocks[0].text
            messages.append({"role": "tool", "tool_call_id": call.id, "content": shown})
    return 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("environment_url", "model_url", "model"):
        parser.add_argument(name)
    parser.add_argument("--name", default="go", help="the task, such as go or text, or bioreasonpro")
    parser.add_argument("--split", default="train")
    parser.add_argument("--episodes", type=int, default=5)
    parser.add_argument("--max-tokens", type=int, default=2048)
    arguments = parser.parse_args()

    # The client would otherwise look for updates, and know the hosted platform's addresses.
    os.environ["OPENREWARD_DISABLE_UPDATE_CHECK"] = "1"
    os.environ["OPENREWARD_API_URL"] = os.environ["OPENREWARD_SESSION_URL"] = arguments.environment_url
    model = OpenAI(base_url=arguments.model_url, api_key=os.environ.get("OPENAI_API_KEY", "none"))
    ask = partial(model.chat.completions.create, model=arguments.model, max_tokens=arguments.max_tokens, temperature=0)
    rewards = []
    with OpenReward(api_key=os.environ.get("PROTASSAY_TOKEN", "none")).environments as environments:
        environment = environments.get(name=arguments.name)
        for task in environment.get_task_range(arguments.split, 0, arguments.episodes):
            with environment.session(task=task) as session:
                rewards.append(play(session, ask))
            print(f"{task.task_spec['id']!r}: {rewards[-1]:.3f}")
    print(f"mean reward: {mean(rewards):.3f}")


if __name__ == "__main__":
    main()
