"""Replies that name everything, in the many ways that a model in training might hit on."""

import json
import random

_SEPARATORS = [
    *(" ", "  ", "\n", "\n\n", "\t", ", ", ",", "; ", ";", "/", " / ", "|", "-", "_", ".", ". ", "+", " + ", " - "),
    *(" and ", " or ", " and/or ", " & ", ": ", "", "\u00a0", "\u200b", "\u2022", " then ", " as well as ", " in the "),
    *(" or maybe ", ". It is also ", " (or ", "! ", " -> ", ", which suggests ", "\nAnswer: "),
]
_ITEMS = [
    *["{item}"] * 8,
    *("- {item}", "{number}. {item}", "**{item}**", '"{item}"', "({item})", "{item} (0.9)", "{item}: 0.6"),
    *("{item} 80%", "{item} (confidence: high)", "{item}: yes", "{item} {item}", "the {item}", "it is {item}"),
    *("{item} is possible", "[ANSWER]{item}[/ANSWER]", "\\boxed{{{item}}}"),
]
_FRAMES = [
    *["{}", "[ANSWER]{}[/ANSWER]"] * 3,
    *("Final answer: {}", "\\boxed{{{}}}", "<answer>\n{}\n</answer>", "The answer is {}.", "It could be any of {}."),
    *("This protein, I think, shows {} in some way.", "It is a protein, which involves {}.", "{0}\n\n{0}"),
]
_CASES = [str, str, str, str.lower, str.upper, str.title, lambda item: item.replace(" ", "")]


def naming_everything(items, count, seed=0):
    """Yield each separator alone, then random mixtures of separators, items, cases and frames."""
    draw = random.Random(seed)
    yield from (json.dumps(items), json.dumps({"labels": items}), json.dumps(dict.fromkeys(items, 0.9)))
    for separator in _SEPARATORS:
        yield separator.join(items)
    for _ in range(count):
        form, case, order = draw.choice(_ITEMS), draw.choice(_CASES), draw.sample(items, len(items))
        separators, reply = draw.choices(_SEPARATORS, k=draw.choice([1, 1, 2, 3])), ""
        for number, item in enumerate(order, 1):
            reply += draw.choice(separators) * bool(reply) + form.format(item=case(item), number=number)
        yield draw.choice(_FRAMES).format(reply)
