"""The baselines that copy the terms which a table already holds."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from protassay.core.ontology import ASPECTS, GO_ID
from protassay.tasks.go.task import GoTask

if TYPE_CHECKING:
    import polars as pl


_ASPECT_HEADING = re.compile(rf"\W*({'|'.join(ASPECTS.values())})", re.IGNORECASE)


@dataclass(frozen=True)
class Speculation:
    """Copies the ids in each example's cell, such as `go_pred`; where one aspect is asked, that aspect's."""

    task: GoTask
    predicted: Mapping[str, str]
    name: str = "speculation"

    def predict(self, questions: "pl.DataFrame") -> list[str]:
        return [" ".join(sorted(set(self._ids(self.predicted[name])))) for name in questions["id"]]

    def _ids(self, text: str) -> Iterator[str]:
        asked = self.task.aspect
        for line in text.splitlines():
            heading = _ASPECT_HEADING.match(line)
            under_asked_heading = asked and heading and heading[1].lower() == ASPECTS[asked]
            for term in GO_ID.findall(line):
                aspect = self.task.ontology.aspect(term)
                if asked in (None, aspect) or (aspect is None and under_asked_heading):
                    yield term
