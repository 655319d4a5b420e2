"""Counting a prompt's tokens with no tokenizer, since an endpoint's is not known."""

import os
import re

# About one token each: a word or a long word's part, two capitals of a sequence, two digits, or a mark.
_TOKEN = re.compile(r"[A-Z]?[a-z]{1,8}|[A-Z]{1,2}|\d{1,2}|\S|\n")
_LONG_SEQUENCE = re.compile(r"[A-Z]{20,}")
# Tokenizers lack some pairs of residues, and take 1.7 for a token on average.
_FURTHER_TOKENS_FOR_A_RESIDUE = 1 / 1.7 - 1 / 2
# Repeats, and scripts other than Latin, can take far fewer tokens than the estimate.
_CHEAP_TEXT = re.compile(r"(.{1,3}?)\1{3,}|[^\0-\x7f]+", re.DOTALL)

# No context is this small, so such a count is a placeholder, or leaves out a cached part.
_MIN_TOKENS_LEFT_BY_A_CUT = 100
# Tokenizers give at least 0.8 of the estimate. Ollama keeps half of a context that the prompt overfilled.
_SHARE_LEFT_BY_OLLAMA, _SHARE_LEFT_AT_A_ROUND_LIMIT, _SHARE_LEFT_BY_ANY_CUT = 0.65, 0.7, 0.4


def estimated_tokens(text: str) -> int:
    """Return about as many as the usual tokenizers give.

    >>> estimated_tokens("Describe this protein: MKTAYIAKQRQISFVKSHFSRQ")
    17
    """
    residues = sum(map(len, _LONG_SEQUENCE.findall(text)))
    return len(_TOKEN.findall(text)) + round(residues * _FURTHER_TOKENS_FOR_A_RESIDUE)


def cut_prompt_cause(prompt: str, counted: int | None, *, is_ollama: bool = False) -> str | None:
    """Say so if the server counted too few tokens to have read the whole prompt."""
    if not counted or counted < _MIN_TOKENS_LEFT_BY_A_CUT or os.environ.get("PROTASSAY_ALLOW_CUT_PROMPTS") == "1":
        return None
    share = _SHARE_LEFT_BY_OLLAMA if is_ollama else _SHARE_LEFT_BY_ANY_CUT
    if _is_round_limit(counted):
        share = _SHARE_LEFT_AT_A_ROUND_LIMIT
    # The cheaper bounds come first, because every reply passes here.
    if counted >= share * len(prompt) or counted >= share * (whole := estimated_tokens(prompt)):
        return None
    if counted >= share * estimated_tokens(_CHEAP_TEXT.sub(r"\1", prompt)):
        return None
    return (
        f"the server cut the prompt: it read {counted:,} of about {whole:,} tokens; "
        "raise its context length (for Ollama, OLLAMA_CONTEXT_LENGTH or num_ctx)"
    )


def _is_round_limit(tokens: int) -> bool:
    """A cut leaves a whole or half context, give or take the tokens that the server always keeps.

    >>> [_is_round_limit(tokens) for tokens in (2050, 4096, 3002, 2100)]
    [True, True, True, False]
    """
    power_of_two = 2 ** ((tokens + 8).bit_length() - 1)
    return tokens > 250 and min(abs(tokens - power_of_two), abs(tokens - round(tokens, -3))) <= 8
