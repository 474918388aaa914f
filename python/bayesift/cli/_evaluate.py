import json
from typing import Annotated

from typer import Option

from bayesift.cli._arguments import AsOf, Data, Model, note_assumed_date, open_screener
from bayesift.cli._output import print_figures


def evaluate(
    model: Model,
    data: Data,
    as_of: AsOf = None,
    as_json: Annotated[bool, Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Measure a model on checked accounts that it was not trained on."""
    screener = open_screener(model)
    figures = screener.evaluate(data, as_of=as_of)
    note_assumed_date(screener, as_of)
    if as_json:
        print(json.dumps(dict(figures), indent=2))
    else:
        print_figures("Figures against the labels", figures)
