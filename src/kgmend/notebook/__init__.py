"""How graphs, pipelines, models, answers and evaluations look in Jupyter."""

from typing import TYPE_CHECKING

from kgmend.notebook.markup import Html

if TYPE_CHECKING:
    import polars as pl


def show(answers: "pl.DataFrame") -> Html:
    """The result of `Model.ask` or `ask_many`, with known and predicted answers apart, and any evidence in words."""
    from kgmend.notebook.reason import answers_html

    return answers_html(answers)
