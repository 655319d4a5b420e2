"""Asking for a marked answer, and reading nothing else. Time is linear in the reply's length.

A trainer that strips special tokens leaves no sign of where reasoning ends, or of whether it ended at all.
"""

import re
from itertools import pairwise

from protassay.core.limits import MAX_ANSWER_LENGTH
from protassay.core.replies import ANSWER_TAG, BOX, outside_reasoning

_REQUEST = "End your reply with your answer in place of X: [ANSWER]X[/ANSWER]"
_ASKS_FOR_A_MARK = re.compile(r"[<\[]/(?:final[_ ]?)?answer[>\]]|\\boxed|final answer\**:", re.IGNORECASE)
# Reasoning that quotes the prompt's "Final answer:", or says "the final answer is", has not answered yet.
_HEADING = re.compile(
    r"(?:^[#*_ ]{0,8}(?:final )?|(?<![\"'`\u2018\u201c])(?-i:Final|FINAL) )answers?[*_ ]{0,3}(?:[:\uff1a]|\r?$)",
    re.IGNORECASE | re.MULTILINE,
)


def asking_for_a_mark(prompt: str, system: str | None = None) -> str:
    """Return a prompt that asks for a marked answer: this one, if it or the system message already does."""
    return prompt if _ASKS_FOR_A_MARK.search(f"{system or ''}\n{prompt}") else f"{prompt}\n\n{_REQUEST}"


def only_marked(reply: str) -> str:
    r"""Return a reply's closed answer tags, its boxes and its final section, with their marks and without the rest.

    >>> only_marked("A? No. [ANSWER]B[/ANSWER] I hope."), only_marked("A? No. Final answer: B")
    ('[ANSWER]B[/ANSWER]', 'Final answer: B')
    >>> only_marked("I must end with [ANSWER] and a letter. It may be A, unless")
    ''
    """
    return _marked(reply)[0]


def ends_with_a_mark(reply: str) -> bool:
    """Say whether a reply has a marked answer, and no word after it."""
    marked, rest = _marked(reply)
    return bool(marked) and not any(map(str.isalnum, rest))


def bounded(reply: str, limit: int = MAX_ANSWER_LENGTH) -> str:
    """Return a reply that is quick to grade. Of a long one that is its marked answer, or else its two ends."""
    if len(reply) <= limit or len(reply := outside_reasoning(reply)) <= limit:
        return reply
    return _both_ends(only_marked(reply) or reply, limit)


def _both_ends(text: str, limit: int) -> str:
    r"""Return a text without as much of its middle as is over the limit. Words stay whole where they can.

    >>> _both_ends("Golgi, nucleus or plastid", 20)
    'Golgi,\nplastid'
    """
    if len(text) <= limit:
        return text
    start, end = text[: limit // 2].rsplit(maxsplit=1)[:1], text[-limit // 2 + 1 :].split(maxsplit=1)[-1:]
    return "\n".join([*start, *end])


def _marked(reply: str) -> tuple[str, str]:
    """Return what is marked, and what follows the last of it."""
    text = outside_reasoning(reply)
    parts, end, says_answer = [], 0, "answer" in text.lower()
    for start, stop in sorted([*(_closed_tags(text) if says_answer else ()), *_closed_boxes(text)]):
        if start >= end:
            parts.append(text[start:stop])
            end = stop
    # A heading before a mark only announces it.
    if says_answer and (headings := [heading.end() for heading in _HEADING.finditer(text, end)]):
        parts.append(f"Final answer: {text[headings[-1] :].lstrip('*_ ')}")
        end = len(text)
    return "\n".join(parts), text[end:]


def _closed_tags(text: str) -> list[tuple[int, int]]:
    tags = ANSWER_TAG.finditer(text)
    return [(first.start(), second.end()) for first, second in pairwise(tags) if not first[1] and second[1]]


def _closed_boxes(text: str) -> list[tuple[int, int]]:
    boxes = []
    for box in BOX.finditer(text) if "box" in text else ():
        closing = "}" if box[1] is None else "<|end_of_box|>"
        if text.startswith(closing, box.end()):
            boxes.append((box.start(), box.end() + len(closing)))
    return boxes
