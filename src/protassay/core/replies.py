"""Finding a reply's answer among its reasoning, for every task and adapter. Time is linear in the reply's length."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence

from protassay.core.text import composed, encodable

ENDS_IN_REASONING = "the reply ends inside its reasoning"
_NAMES = r"(?:\w{1,10}:)?(?:think|thinking|thought|reasoning)"
# Harmony's analysis channel ends only where its final channel begins.
_OPENS = (
    rf"<{_NAMES}>|\[think(?:ing)?\]|\u25c1think\u25b7|<\|channel>thought|<\|channel\|>(?:analysis|commentary)"
    r"|<\|(?:begin_of_thought|start_thinking)\|>|<unused94>"
)
_CLOSES = (
    rf"</{_NAMES}>|\[/think(?:ing)?\]|\u25c1/think\u25b7|<channel\|>|<\|channel\|>final[^<]{{0,20}}"
    r"(?:<\|constrain\|>\w{1,10})?<\|message\|>|<\|(?:end_of_thought|end_thinking)\|>|<unused95>"
    r"|\[begin final response\]"
)
_MARK = re.compile(rf"(?=[<\[\u25c1][\w/|])(?:{_OPENS}|(?P<closes>{_CLOSES}))", re.IGNORECASE)
_MARK_STARTS = "<[\u25c1"
_FEW_MARKS = 10_000
_SPECIAL_TOKEN = re.compile(r"<\|(?!\w+_of_box)\w{1,30}\|>(?:assistant)?|<turn\|>|\[END FINAL RESPONSE\]")
# What is left of harmony's channels once a decoder has dropped their special tokens.
_BARE_ANALYSIS, _BARE_FINAL = re.compile(r"\s*(?:assistant)?analysis(?=[A-Z])"), "assistantfinal"
_MONOLOGUE = re.compile(r"\s*(?:(?:Okay|Ok|Alright|Hmm+|Wait)[,.]|We need to |The user |Let(?: me|'s) think)")

ANSWER_TAG = re.compile(r"[<\[](/?)(?:final[_ ]?)?answer[>\]]", re.IGNORECASE)
BOX = re.compile(
    r"<\|begin_of_box\|>([^<]*+(?:<(?!\|)[^<]*+)*+)|\\boxed\s?\{((?:[^{}]{1,2000}+|\{[^{}]{0,2000}+\}){0,100}+)"
)
_PART = r"(?:MF|BP|CC|molecular[ _]function|biological[ _]process|cellular[ _]component)"
_FINAL_SECTION = re.compile(
    rf"final(?<![^\W_]final)[ _](?:(?:{_PART}|predicted|GO|term|gene ontology|\(GO\))[ _]){{0,4}}"
    rf"(?:answer|prediction|terms?|list|annotation|set|output|ids?|description)s?"
    rf"(?: \(?(?:of|for|in) [\w ]{{1,40}}?\)?| ?[(\-] ?[\w ]{{1,40}}\)?)?[*_\"' \t]{{0,4}}"
    r"(?:[:\uff1a][*_]{0,3}|(?=\r?\n)|(?:(?<=answer )|(?<=prediction )|(?<=predictions )|(?<=terms ))(?:is|are)\b:?)",
    re.IGNORECASE,
)
_PLAIN_SECTION = re.compile(r"^[#*_ ]{0,8}answers?[*_ ]{0,3}(?::[*_]{0,3}|\r?$)", re.IGNORECASE | re.MULTILINE)
_NAMED_PART = re.compile(rf"\b{_PART}\b", re.IGNORECASE)


def outside_reasoning(reply: str) -> str:
    """Return what stands outside the reasoning, in any model family's markup. An unclosed block runs to the end.

    >>> outside_reasoning("[THINK]A?[/THINK]B<think>or C")
    'B'

    Some chat templates open the block in the prompt, so a reply may only close it.

    >>> outside_reasoning("A?</think>B")
    'B'
    """
    reply = _with_marks(reply)
    kept: list[str] = []
    position, reasoning = 0, False
    for mark in _marks(reply):
        closes = bool(mark["closes"])
        if not reasoning and (position or not closes):
            kept.append(reply[position : mark.start()])
        position, reasoning = mark.end(), not closes
    if not reasoning:
        kept.append(reply[position:])
    text = "\n".join(filter(None, kept))
    return composed((_SPECIAL_TOKEN.sub("", text) if "|>" in text or "[END" in text else text).strip())


def _marks(text: str, pattern: re.Pattern[str] = _MARK) -> list[re.Match[str]]:
    """Rewards are called thousands of times a second, and `find` skips prose far faster than a pattern does."""
    if sum(map(text.count, _MARK_STARTS)) > _FEW_MARKS:
        return list(pattern.finditer(text))
    marks = []
    for first in _MARK_STARTS:
        place = text.find(first)
        while place >= 0:
            if mark := pattern.match(text, place):
                marks.append(mark)
            place = text.find(first, place + 1)
    return sorted(marks, key=re.Match.start)


def _with_marks(reply: str) -> str:
    if _BARE_FINAL in reply:
        return "</think>" + reply.rpartition(_BARE_FINAL)[2]
    return "<think>" + reply if _BARE_ANALYSIS.match(reply) else reply


def is_reasoning_mark(token: str) -> bool:
    """Say whether a decoder must keep this special token, for the answer to be found."""
    return bool(_MARK.match(f"{token}thought") or re.search(r"channel|message|_of_box|answer", token))


def opens_reasoning(prompt: str) -> bool:
    """Say whether a prompt, as a chat template wrote it, ends by opening a reasoning block."""
    return bool(re.search(rf"(?:{_OPENS})\Z", prompt.rstrip()[-50:], re.IGNORECASE))


def _ends_in_reasoning(text: str) -> bool:
    marks = _marks(_with_marks(text))
    return bool(marks) and not marks[-1]["closes"]


def tagged_answers(text: str) -> list[str]:
    """Return what each answer tag holds. One that is never closed runs to the next, or to the end.

    >>> tagged_answers("[ANSWER]A[/ANSWER], no: <answer>B")
    ['A', 'B']
    """
    tags = _marks(text, ANSWER_TAG)
    stops = [*(tag.start() for tag in tags[1:]), len(text)]
    return [text[tag.end() : stop].strip() for tag, stop in zip(tags, stops, strict=False) if not tag[1]]


def boxed_answers(text: str) -> list[str]:
    return [(box[1] or box[2] or "").strip() for box in BOX.finditer(text)] if "box" in text else []


def marked_answers(text: str) -> Iterator[str]:
    """Yield the parts of a text that may be its answer, the most clearly marked first, and at last all of it.

    >>> list(marked_answers("Not A. Final answer: B"))
    ['B', 'Not A. Final answer: B']
    """
    # A few are enough to pass an echo of the prompt's own example.
    yield from tagged_answers(text)[:-6:-1]
    if boxes := boxed_answers(text):
        yield "\n".join(boxes)
    for start in _section_starts(text)[:-6:-1]:
        yield text[start:].strip()
    yield text


def _section_starts(text: str) -> list[int]:
    lowered = text.encode(errors="ignore").lower()
    starts: list[int] = []
    parts: set[str] = set()
    for heading in _FINAL_SECTION.finditer(text) if b"final" in lowered else ():
        part = named[0].lower() if (named := _NAMED_PART.search(heading[0])) else ""
        # "Final MF terms" and "Final BP terms" are one answer.
        if not (part and parts) or part in parts:
            starts.append(heading.end())
            parts = set()
        parts |= {part} - {""}
    if starts or b"answer" not in lowered:
        return starts
    # Several plain headings answer several parts of the question.
    plain = [heading.end() for heading in _PLAIN_SECTION.finditer(text)]
    return plain if len(plain) == 1 else []


def why_no_answer(reply: str, otherwise: str) -> str:
    """`otherwise` is the task's own reason, for a reply that does have text outside its reasoning."""
    if outside_reasoning(reply):
        return otherwise
    if _ends_in_reasoning(reply):
        return ENDS_IN_REASONING
    return "the reply holds only reasoning" if reply.strip() else "the reply is empty"


def cut_in_reasoning(replies: Sequence[str], truncated: Sequence[bool] | None = None) -> list[bool]:
    """Say which of one model's replies never left a reasoning block that the chat template opened.

    Such a reply holds no mark at all, so the model's other replies are the evidence: they close a block that they did
    not open. Where it is not known which replies were `truncated`, most must do so.

    >>> cut_in_reasoning(["A?</think>B", "So A, unless"], [False, True])
    [False, True]
    """
    first_marks = [next(iter(_marks(_with_marks(reply))), None) for reply in replies]
    closing = sum(bool(mark and mark["closes"]) for mark in first_marks)
    unmarked = [bool(reply.strip()) and not mark for reply, mark in zip(replies, first_marks, strict=True)]
    if truncated is None:
        return [each and closing >= sum(unmarked) for each in unmarked]
    # With no finished reply to learn from, only the way that reasoning models begin is left to go by.
    return [
        each and cut and bool(closing or (all(truncated) and _MONOLOGUE.match(reply)))
        for reply, each, cut in zip(replies, unmarked, truncated, strict=True)
    ]


def message_text(completion: object) -> str:
    """Return the text that a model wrote, from a string, a chat message, or a list of messages or of their parts.

    >>> message_text([{"role": "user", "content": "?"}, {"reasoning_content": "A?", "content": "B"}])
    '<think>A?</think>B'
    """
    if isinstance(completion, str):
        return completion
    if isinstance(completion, Mapping):
        if completion.get("role", "assistant") != "assistant":
            return ""
        text = message_text(completion.get("content", completion.get("text")))
        apart = (message_text(completion.get(key)) for key in ("reasoning_content", "reasoning", "thinking"))
        if completion.get("type") in ("reasoning", "thinking"):
            return f"<think>{next(filter(None, apart), text)}</think>"
        return f"<think>{reasoning}</think>{text}" if (reasoning := next(filter(None, apart), "")) else text
    # Tables hand lists over as arrays.
    parts = completion.tolist() if hasattr(completion, "tolist") else completion
    return "\n".join(filter(None, map(message_text, parts))) if isinstance(parts, list | tuple) else ""


def final_text(reply: str) -> str:
    """Return the answer outside the reasoning: a JSON object's description, the part marked as the answer, or all.

    >>> final_text('<think>hm</think>{"description": "Binds ATP."}'), final_text("<answer>A kinase.</answer> I hope.")
    ('Binds ATP.', 'A kinase.')
    """
    text = outside_reasoning(reply)
    answer = _described(text) or next(filter(None, marked_answers(text)), "")
    return _described(answer) or answer


def _described(text: str) -> str | None:
    start = text.rfind("```json") + len("```json") if "```json" in text else 0
    if not text[start:].lstrip("` \r\n").startswith("{"):
        return None
    try:
        fields, _ = json.JSONDecoder(strict=False).raw_decode(text, text.index("{", start))
    except (ValueError, RecursionError):
        return None
    described = next((fields[key] for key in ("description", "final_answer", "answer") if key in fields), None)
    return composed(encodable(described)).strip() if isinstance(described, str) else None
