"""One call of `read`: what was asked for, and what the user is to be told."""

from dataclasses import dataclass, field
from functools import cached_property

from markersift.dataset import Finding
from markersift.io.names import key
from markersift.io.options import ReadOptions
from markersift.io.vocabulary import MISSING_MARKS, role_of


@dataclass
class Request:
    """The options of a read, with the findings that it has made so far.

    Attributes
    ----------
    expected : tuple of str
        Features that a signature needs.
    known_samples : frozenset of str
        Keys of the names in the sample sheet, which show where a table has its samples.
    met : set of str
        Keys of the columns that `ignore` and `keep` were applied to.
    """

    options: ReadOptions = field(default_factory=ReadOptions)
    expected: tuple[str, ...] = ()
    known_samples: frozenset[str] = frozenset()
    met: set[str] = field(default_factory=set)
    findings: list[Finding] = field(default_factory=list)

    def note(self, kind: str, message: str) -> None:
        self.findings.append(Finding(kind, "note", message))

    def warn(self, kind: str, message: str) -> None:
        self.findings.append(Finding(kind, "warning", message))

    @cached_property
    def missing_marks(self) -> frozenset[str]:
        return MISSING_MARKS | {mark.strip().casefold() for mark in self.options.missing}

    @cached_property
    def design_columns(self) -> tuple[str, ...]:
        """The columns named as the class, the group or the batch."""
        return tuple(filter(None, (self.options.label, self.options.group, self.options.batch)))

    @cached_property
    def _design_keys(self) -> frozenset[str]:
        return frozenset(map(key, self.design_columns))

    def describes(self, name: str) -> bool:
        """Whether a row or column of this name may hold ids or classes, where 007 is not 7."""
        return role_of(name) is not None or (bool(self._design_keys) and key(name) in self._design_keys)
