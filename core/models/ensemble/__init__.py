"""`auto`, the default model: an ensemble weighted at each origin by its members' past errors. See docs/auto.md."""

from ...utils.errors import Refusal
from ..base import Forecaster, ModelContext, ModelSpec
from ..pretrained.chronos import Chronos
from ..pretrained.with_auto import AutoChronosEnsemble
from .forecaster import Auto


def _build_forecaster(argument: str, context: ModelContext) -> Forecaster:
    if argument.lower() not in ("", "chronos"):
        raise Refusal("the only member that can be added is Chronos-2")
    auto = Auto(context.season, context.features.known, context.features.holidays, context.window)
    return AutoChronosEnsemble(auto, Chronos.from_context(context)) if argument else auto


AUTO = ModelSpec(
    "Auto",
    "Blends several methods, each trusted as far as it has lately been right.",
    _build_forecaster,
    example="chronos",
    argument_label="Further member",
    uses_known=True,
    seasonal=True,
    is_proper_name=True,
)
