"""Which saved replies may be used again: never those of another model that had the same name."""

from collections.abc import Sequence

from protassay.core.progress import notices
from protassay.core.text import counted
from protassay.models.model import Client
from protassay.models.tokens import cut_prompt_cause
from protassay.runs.storage.journal import Journal


def has_changed(client: Client, results: Sequence[str], journal: Journal) -> bool:
    """Say whether some of these results' saved replies came from another model than this one, or may have."""
    saved = {reply.fingerprint for reply in journal.answers(results) if reply.fingerprint}
    return client.fingerprint is not None and not all(map(client.fingerprint.matches, saved))


def drop_unusable(client: Client, results: Sequence[str], journal: Journal) -> None:
    """Of one model's results, leave only replies that this very model gave, to the whole of their prompts."""
    answers = journal.answers(results)
    if client.fingerprint and has_changed(client, results, journal):
        dropped = counted(len(answers), "saved reply", "saved replies")
        notices.warning("%s: dropping %s, because %s.", results[0], dropped, client.fingerprint.doubt())
        journal.forget(results)
    elif client.is_remote:
        for reply in answers:
            # With tools, the count is that of all turns together.
            if not reply.tool_calls and (cause := cut_prompt_cause(reply.prompt or "", reply.prompt_tokens)):
                journal.amend(reply.model_copy(update={"reply": None, "error": cause}))


def note_unchecked(client: Client, result: str, journal: Journal) -> None:
    if client.fingerprint and (count := sum(not reply.fingerprint for reply in journal.answers([result]))):
        notices.warning(
            "%s: reusing %s from a release that kept no record of the model. "
            "If it has changed since, ask again with --fresh (in Python, fresh=True).",
            *(result, counted(count, "saved reply", "saved replies")),
        )


def record_model(client: Client, result: str, journal: Journal) -> None:
    """Give all of a result's replies one fingerprint, so that a later change shows even if they had none."""
    if client.fingerprint and journal.is_saved and (answers := journal.answers([result])):
        fingerprint = client.fingerprint.current()
        for reply in answers:
            if reply.fingerprint != fingerprint:
                journal.amend(reply.model_copy(update={"fingerprint": fingerprint}))
