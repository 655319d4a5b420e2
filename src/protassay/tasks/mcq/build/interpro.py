"""InterPro's names, types and hierarchy."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from protassay.formats.interpro import read_entries, read_parents


class InterPro:
    def __init__(self, names: Mapping[str, str], types: Mapping[str, str], parents: Mapping[str, str]) -> None:
        self.names, self.types, self._parents = names, types, parents
        self._children: defaultdict[str, set[str]] = defaultdict(set)
        self._lineages: defaultdict[str, set[str]] = defaultdict(set)
        for child, parent in parents.items():
            self._children[parent].add(child)
            ancestors: set[str] = set()
            ancestor: str | None = parent
            while ancestor and ancestor not in ancestors:
                ancestors.add(ancestor)
                self._lineages[ancestor].add(child)
                ancestor = parents.get(ancestor)
            self._lineages[child] |= ancestors

    @classmethod
    def read(cls, entry_list: Path, tree: Path) -> "InterPro":
        return cls(*read_entries(entry_list), read_parents(tree))

    def lineage(self, entry: str) -> set[str]:
        """Return an entry with its ancestors and descendants: all that would also be a right answer."""
        return self._lineages[entry] | {entry}

    def siblings(self, entry: str) -> set[str]:
        """Return the other children of an entry's parent that have a name. Roots have no siblings."""
        others = self._children[self._parents[entry]] - self.lineage(entry) if entry in self._parents else set()
        return {other for other in others if other in self.names}
