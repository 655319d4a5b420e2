"""The verdict across data sets, for every format."""

from collections.abc import Iterator

from protassay.core.summary import Overview, Standing

HEADINGS = ("model", "data sets", "beats", "ties", "loses", "share of the room", "95% interval")


def standing_rows(overview: Overview) -> Iterator[list[str]]:
    """Best first."""
    for name, each in sorted(overview.standings.items(), key=lambda item: _rank(item[1])):
        share = "-" if each.share is None else f"{each.share:+.1%}"
        interval = "-" if each.low is None else f"{each.low:+.1%} to {each.high:+.1%}"
        yield [name, *map(str, (each.data_sets, each.beats, each.ties, each.loses)), share, interval]


def _rank(standing: Standing) -> tuple[bool, float]:
    return standing.share is None, -(standing.share or 0)


def standing_caption(overview: Overview) -> str:
    rival = next((each.against for each in overview.datasets.values() if each.against), "the best baseline")
    caption = (
        f"Each model against {rival} on each data set; a tie is an undecided verdict. The share of the room is the "
        "margin as a share of what that result leaves to a perfect score, averaged over the data sets."
    )
    standings = overview.standings.values()
    if any(each.beats + each.ties + each.loses < each.data_sets for each in standings):
        caption += " A data set with no verdict is left out."
    if len({each.data_sets for each in standings}) > 1:
        caption += " The models did not all run on the same data sets, so their shares may not compare."
    return caption
