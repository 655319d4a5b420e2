"""Randomness from SHA-256 alone, which no Python version or platform changes."""

import hashlib
from collections.abc import Iterator, Sequence, Set
from itertools import count


def draw(seed: str) -> int:
    return int.from_bytes(hashlib.sha256(seed.encode()).digest())


def draws(seed: str) -> Iterator[int]:
    return (draw(f"{seed}:{turn}") for turn in count())


def sample(items: Sequence[str], size: int, numbers: Iterator[int], barred: Set[str] = frozenset()) -> list[str]:
    """Draw distinct items in random order, by rejection, so that a large pool costs no more than a small one."""
    chosen: list[str] = []
    while len(chosen) < size:
        item = items[next(numbers) % len(items)]
        if item not in barred and item not in chosen:
            chosen.append(item)
    return chosen
