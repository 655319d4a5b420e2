"""`--judge`: a model grades every result's replies. Its answers are saved like any others, in `judgements.jsonl`."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path

from protassay.core.errors import InputError
from protassay.core.example import AnyExample
from protassay.core.text import counted
from protassay.models.model import Client
from protassay.runs.inference.jobs import Job, ask_jobs
from protassay.runs.scoring.grading import Graded, Judged, Sampled
from protassay.runs.storage.journal import Journal, Reply
from protassay.tasks.registry import TASKS, prompts_of
from protassay.tasks.task import AnyTask, shown_truth


class Judge:
    def __init__(self, client: Client, task: AnyTask, *, fresh: bool) -> None:
        if (rubric := prompts_of(task).rubric) is None:
            takers = " and ".join(name for name, other in TASKS.items() if other.prompts.rubric)
            raise InputError(f"--judge is for the {takers} task; the {task.name} task's answers are checked exactly")
        self._client, self._task, self._rubric = client, task, rubric
        self._name, self._is_fresh = f"judge {client.name}", fresh and not client.is_remote
        self.setting = f"model:{client.name}|rubric:{self._rubric.edition}"

    def check(self) -> None:
        """Show a wrong address or key before the models are paid for."""
        with closing(self._client):
            self._client.open()
            self._client.check()

    def grade(self, examples: Sequence[AnyExample], results: Mapping[str, Sampled], saved: Path | None) -> None:
        """A call is known by its prompt, so equal replies are judged once, and a changed one anew."""
        samples = [sample for result in results.values() for sample in result.samples]
        keys, prompts = [], dict[str, str]()
        for sample in samples:
            asked = list(self._prompts(examples, sample))
            keys.append([prompt and self._key(prompt) for prompt in asked])
            prompts |= {key: prompt for key, prompt in zip(keys[-1], asked, strict=True) if key}
        journal = Journal(saved)
        journal.forget({self._name} if self._is_fresh else ())
        with journal:
            ask_jobs([Job(self._name, self._client, self._client.settings, lambda: prompts)], list(prompts), journal)
        for sample, its_keys in zip(samples, keys, strict=True):
            pairs = zip(its_keys, sample.grades, strict=True)
            sample.judge([self._read(journal.get(self._name, key), grade.answer_text) for key, grade in pairs])

    def _prompts(self, examples: Sequence[AnyExample], sample: Graded) -> Iterator[str]:
        """A reply with no answer needs no call."""
        for example, grade in zip(examples, sample.grades, strict=True):
            question, truth = " ".join(prompts_of(self._task).wording(example.question)[1:]), self._task.truth(example)
            yield grade.answer_text and self._rubric.prompt(question, shown_truth(truth), grade.answer_text)

    def _key(self, prompt: str) -> str:
        return hashlib.sha256(json.dumps([self._client.settings, prompt], sort_keys=True).encode()).hexdigest()[:24]

    def _read(self, reply: Reply | None, answer: str) -> Judged:
        if not answer:
            return Judged("not asked", 0.0, None)
        if reply is None or reply.reply is None:
            return Judged("failed", None, reply.error if reply else "not asked, after repeated failures")
        score, reason = self._rubric.read(reply.reply, answer)
        # What comes before the cut may be a draft, or the 1 of 10.
        if reply.truncated and not reply.reply.rstrip("` \n").endswith("}"):
            return Judged("unreadable", None, f"cut off at --judge-max-tokens: {reason}")
        return Judged("unreadable" if score is None else "read", score, reason)

    def notes(self, results: Mapping[str, Sampled]) -> Iterator[str]:
        for name, result in results.items():
            judged = [each for sample in result.samples for each in sample.judged]
            states, total = Counter(each.state for each in judged), counted(len(judged), "judgement")
            if states["unreadable"]:
                yield f"{name}: {states['unreadable']:,} of {total} could not be read, and give no score."
            if cause := next((each.reason for each in judged if each.state == "failed"), None):
                yield f"{name}: {states['failed']:,} of {total} failed ({cause}); run the command again to go on."
