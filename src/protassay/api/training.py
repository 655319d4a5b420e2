"""`serve` and `export`."""

import os
from collections.abc import Callable
from typing import Unpack

from protassay.api.arguments import data_options, local, public, searcher_for, task_options
from protassay.api.options import Data, ExportOptions, ServeOptions, one_of, require
from protassay.core.text import AnyPath
from protassay.datasets.dataset import Dataset
from protassay.runs.templates import PromptTemplate
from protassay.training.catalogue import Catalogue, load_catalogue
from protassay.training.exporting import EXPORT_ROWS, Exported, write_export
from protassay.training.prompting import reworded
from protassay.training.serving import Served, listen, run_server


@public
def serve(
    data: Data, *, on_ready: Callable[[Served], object] = lambda served: None, **options: Unpack[ServeOptions]
) -> None:
    """Serve the data as an OpenReward environment until SIGTERM or Ctrl-C: `protassay serve`.

    `on_ready` is told the address, which matters with port 0.
    """
    token = options["token"] or os.environ.get("PROTASSAY_TOKEN")
    with listen(options["host"], options["port"], token) as listener:
        catalogue = _catalogue(data, options, with_parts=True)
        run_server(catalogue, listener, token, options["max_episodes"], on_ready)


@public
def export(data: Data, *, to: str, out: AnyPath, **options: Unpack[ExportOptions]) -> Exported:
    """Write the data for "trl", "verl" or "lm-eval", with its grader, or for the "hub": `protassay export`."""
    require("to", to, one_of(*EXPORT_ROWS, "hub"))
    if to == "hub":
        from protassay.api.publishing import export_to_hub

        return export_to_hub(data, out, options)
    return write_export(_catalogue(data, options), to, local(out))


def _catalogue(data: Data, options: ExportOptions | ServeOptions, *, with_parts: bool = False) -> Catalogue:
    dataset = Dataset(data_options(data, options), task_options(options))
    template = PromptTemplate(local(options["template"]), dataset) if options["template"] else None
    catalogue = load_catalogue(dataset, options["reward"], with_parts=with_parts)
    with searcher_for(options) as searcher:
        return reworded(catalogue, template, options["system"], searcher, options["top_k"])
