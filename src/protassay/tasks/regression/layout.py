"""Tables of measurements, as FLIP, TAPE and ProteinGym publish them."""

import re
from collections.abc import Sequence

from protassay.core.errors import InputError, excerpt, listing
from protassay.formats.rows import Row, Table
from protassay.formats.sequences import read_sequence
from protassay.tasks.label.misfits import are_measurements, why_no_classes
from protassay.tasks.layout import ID_ALIASES, SEQUENCE_ALIASES, Layout
from protassay.tasks.regression.numbers import MAX_MAGNITUDE, PLAIN_NUMBER
from protassay.tasks.regression.variants import mutated, named_substitutions

VALUE = "target"
_ALWAYS_MEASURED = ("dms_score", "stability_score", "log_fluorescence")
_SEQUENCES = ("mutated_sequence", "seq", "primary")
_OTHER_NAMES = {"mutant": ("mutation", "mutations"), "wild_type": ("target_seq", "wt_sequence", "wt_seq", "wildtype")}
_MISSING = frozenset(("", "-", "--", ".", "na", "n/a", "#n/a", "<na>", "nan", "nd", "n.d.", "none", "null"))
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]+)?")
# With a decimal mark after them, points, spaces and apostrophes can only set thousands apart.
_GROUPED = re.compile(r"([-+]?[1-9][0-9]{0,2}(?:([ .'\u00a0\u202f])[0-9]{3})+)((?!\2)[,.][0-9]+)")
_FRACTION = re.compile(r"[-+]?[0-9]+\.[0-9]+(?:%| ?\u00b0[CF]| [^\W\d]{1,4}(?:/\w{1,4})?)?")
_SAMPLE = 2000
# Classes are numbered from 0 or 1, so a run of whole numbers that begins far above that is a scale.
_MIN_STEPS_OF_A_SCALE = 10


def _text(row: Row, column: str) -> str:
    """TAPE's JSON holds each value in a list of one."""
    if isinstance(row.cells.get(column), dict | bytes):
        return "?"
    text = row.text(column, join="; ").replace("\u2212", "-")
    text = text[1:-1].strip() if text.startswith("[") and text.endswith("]") else text
    if grouped := _GROUPED.fullmatch(text):
        text = grouped[1].replace(grouped[2], "") + grouped[3]
    return "" if text.lower() in _MISSING else text


def _sample(table: Table, column: str) -> list[str]:
    # Every so many rows, because a table may be sorted by its values.
    return list(filter(None, (_text(row, column) for row in table.rows[:: 1 + len(table.rows) // _SAMPLE])))


def _is_measured(table: Table, column: str) -> bool:
    if column in _ALWAYS_MEASURED or are_measurements(texts := _sample(table, column)):
        return True
    if any("." in text and _THOUSANDS.fullmatch(text) for text in texts):
        return True
    # Units, or words among the numbers, are refused later on, which is better than a class for each value.
    if 2 * len(set(filter(_FRACTION.fullmatch, texts))) > len(texts):
        return True
    if not all(text.isascii() and text.isdecimal() and len(text) < 10 for text in texts):
        return False
    steps = sorted(set(map(int, texts)))
    return (
        len(steps) > _MIN_STEPS_OF_A_SCALE
        and steps[0] > _MIN_STEPS_OF_A_SCALE
        and steps[-1] - steps[0] < 4 * len(steps)
    )


def read_values(table: Table, column: str) -> list[float | None]:
    """Whether a comma is the decimal mark is decided for the whole column."""
    texts = [_text(row, column) for row in table.rows]
    name = table.spelling(table.taken_from.get(column, [column])[0])
    with_commas = [text for text in texts if "," in text]
    has_points = bool(with_commas) and any("." in text for text in texts)
    are_thousands = all(map(_THOUSANDS.fullmatch, with_commas))
    is_unclear = are_thousands and not has_points and all(text.count(",") == 1 for text in with_commas)
    values: list[float | None] = []
    for row, text in zip(table.rows, texts, strict=True):
        plain = text.replace(",", "" if are_thousands else ".")
        if "," in text and is_unclear:
            raise row.error(
                f'{name} is "{excerpt(text)}", which may be {plain} or {text.replace(",", ".")}; '
                "save the numbers with a decimal point and no other mark"
            )
        if text and not (PLAIN_NUMBER.fullmatch(plain) and abs(float(plain)) <= MAX_MAGNITUDE):
            raise row.error(
                f'{name} is "{excerpt(text)}"; expected one number with no unit or bound, or an '
                "empty cell where nothing was measured"
            )
        values.append(float(plain) if text else None)
    return values


def _value_columns(table: Table) -> list[str]:
    """Return those most likely to hold the values: one that the user mapped, or else measurements, or else numbers."""
    present = [name for name in (VALUE, *_ALWAYS_MEASURED, "label") if name in table.columns]
    if len(present) < 2:
        return present
    ranks = {
        name: (name in table.taken_from, _is_measured(table, name), any(map(PLAIN_NUMBER.match, _sample(table, name))))
        for name in present
    }
    return [name for name in present if ranks[name] == max(ranks.values())]


def _holds_measurements(table: Table) -> bool:
    if not (columns := _value_columns(table)):
        return False
    # Beside classes in `label`, a `target` is only a further column.
    if columns == [VALUE] and "label" in table.columns and VALUE not in table.taken_from:
        return False
    return _is_measured(table, columns[0])


class _Layout(Layout):
    def lacks(self, table: Table) -> list[str]:
        others = [name for name in super().lacks(table) if name == self.sequence]
        return others if {VALUE, *self.answers}.intersection(table.columns) else [*others, "target, DMS_score or label"]

    def fits(self, table: Table) -> bool:
        return super().fits(table) and _holds_measurements(table) and not self.misfit(table)

    def misfit(self, table: Table) -> str | None:
        """A table with a faulty value can still be audited and split, but must not pass for one of classes."""
        if _holds_measurements(table) and ("label" not in table.columns or why_no_classes(table)):
            try:
                read_values(table, _value_columns(table)[0])
            except InputError as error:
                return str(error).removeprefix(f"{table.path}, ")
        return None

    def answer_columns(self, table: Table) -> Sequence[str]:
        return [VALUE]

    def infer_columns(self, table: Table) -> None:
        if {"sequence", *SEQUENCE_ALIASES}.isdisjoint(table.columns):
            names = (*_SEQUENCES, "wild_type", *_OTHER_NAMES["wild_type"])
            column = next((name for name in names if name in table.columns), None)
            if column and _holds_measurements(table):
                table.copy_column(column, "sequence")

    def prepare(self, table: Table) -> None:
        column, *rivals = _value_columns(table)
        if any(_sample(table, rival) != _sample(table, column) for rival in rivals):
            raise InputError(
                f"{table.path}: {listing(map(table.spelling, [column, *rivals]))} may each be the measured value; "
                "choose with --column target=THEIRS"
            )
        table.refuse_twins([column])
        origins = table.taken_from.get(column, [column])
        table.add_column(VALUE, read_values(table, column))
        table.taken_from[VALUE] = origins
        for name, others in _OTHER_NAMES.items():
            if name not in table.columns and (present := [other for other in others if other in table.columns]):
                table.copy_column(present[0], name)
        if "mutant" in table.columns:
            _apply_named_substitutions(table)
            if {"id", "uid", *ID_ALIASES}.isdisjoint(table.columns) and all(map(name_of, table.rows)):
                table.copy_column("mutant", "id")
        # FLIP's validation rows are training rows, from which a model may stop early. Its baselines fit them all.
        if {"set", "validation"} <= {*table.columns} and "split" not in table.columns:
            table.copy_column("set", "split")
            table.taken_from["split"] = ["set", "validation"]


def name_of(row: Row) -> str:
    return "" if isinstance(row.cells.get("mutant"), dict | bytes) else row.text("mutant", join=":")


def _apply_named_substitutions(table: Table) -> None:
    """Some tables give the wild type as every row's sequence, and the variant only by its name."""
    named = [(row, name) for row in table.rows if (name := name_of(row)) and isinstance(row.cells.get("sequence"), str)]
    if 2 * len({row.cells["sequence"] for row, _ in named}) > len({name for _, name in named}):
        return
    if not any(named_substitutions(name) for _, name in named):
        return
    for row, name in named:
        wild_type, substitutions = read_sequence(row, "sequence"), named_substitutions(name)
        sequence = mutated(wild_type, substitutions)
        if not sequence or not (substitutions or name.lower() in ("wt", "wild type", "wildtype", "wild-type")):
            raise row.error(
                f'the rows share their sequence, so it is taken for the wild type, but "{excerpt(name)}" names no '
                "substitutions of it, counted from 1; give each variant's own sequence"
            )
        row.put("sequence", sequence)
    table.taken_from["sequence"] = [*table.taken_from.get("sequence", ["sequence"]), "mutant"]


LAYOUT = _Layout(
    "sequence",
    # Many tables have a `target` that is no answer, so only `lacks` and the cells decide about that.
    ("label", *_ALWAYS_MEASURED),
    optional=("mutant", "wild_type", "question"),
    aliases={"id": (*ID_ALIASES, "uid"), "sequence": SEQUENCE_ALIASES, "subtask": ("dms_id",)},
    telling=(VALUE, "dms_score_bin"),
    answer_name="value",
)
