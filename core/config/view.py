"""What a page displays of a result. Unlike the recipe, it changes no forecast."""

from collections.abc import Mapping

from pydantic import ConfigDict, ValidationError

from ..utils.types import FrozenModel
from .recipe import ModelName, Text, convert_validation_error


class ViewState(FrozenModel):
    """It ignores other keys, so it can be parsed from a link's query, or a version 2 recipe that holds `focus`."""

    model_config = ConfigDict(extra="ignore")

    showing: ModelName | None = None  # the model on the pages that show one, if not the recipe's first
    focus: Text | None = None  # ISO time of the first step of the period that the headline total covers


def parse_view(source: Mapping[str, object] | str | bytes) -> ViewState:
    """Parse untrusted fields or JSON, or refuse and name what is wrong."""
    try:
        return (
            ViewState.model_validate_json(source)
            if isinstance(source, str | bytes)
            else ViewState.model_validate(source)
        )
    except ValidationError as error:
        raise convert_validation_error(error) from error
