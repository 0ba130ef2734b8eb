"""Three backtest strategies (forecast once, update, refit), which separate the gains from new data and refitting."""

from dataclasses import dataclass, replace
from functools import partial

from ..config.resolved import ResolvedConfig
from ..forecasts.table import ForecastTable
from ..metrics.scores import format_score, get_ranking_metric, score
from ..pipeline.study import Study
from ..splitters.folds import NEVER, Folds
from ..utils.number_format import format_comparison

# A single multi-step forecast is recursive and slow, so a longer test set is truncated.
_MAX_TEST_STEPS = 5_000
FRESH_VALUES, REFITTING, NEITHER = "Fresh values", "Refitting", "Neither"
_STRATEGIES = "Forecast once", "Update", "Refit"
_EXPLANATIONS = {
    FRESH_VALUES: "The gain comes mainly from seeing fresh values, not from refitting.",
    REFITTING: "The gain comes mainly from refitting: what the model first learned goes out of date.",
    NEITHER: "Neither fresh values nor refitting helps much here.",
}


@dataclass(frozen=True)
class RefitComparison:
    model: str
    score_name: str
    tables: dict[str, ForecastTable]  # forecast once, update, refit
    truncation_note: str  # empty unless the test set was truncated

    @property
    def scores(self) -> dict[str, float]:
        return {title: score(table, self.model, self.score_name) for title, table in self.tables.items()}

    @property
    def main_cause(self) -> str:
        """The source of most of the error reduction over forecasting once."""
        once, update, refit = self.scores.values()
        update_gain, refit_gain = once - update, update - refit
        if max(update_gain, refit_gain) <= 0.02 * once:
            return NEITHER
        return FRESH_VALUES if update_gain > refit_gain else REFITTING

    @property
    def sentence(self) -> str:
        once, update, refit = self.scores.values()
        texts = [format_score(self.score_name, value) for value in (once, update, refit)]
        if "undefined" in texts:
            return "The model could not be scored in all three ways, so they cannot be compared."
        if len(self.tables["Update"].folds) == 1:
            return "The test part fits in one horizon, so all three are the same forecast. Try a shorter horizon."
        return (
            f"{_EXPLANATIONS[self.main_cause]} With fresh values the {self.score_name} is {texts[1]}, "
            f"{format_comparison(update, once)} forecasting once ({texts[0]}). "
            f"Refitting as well gives {texts[2]}, {format_comparison(refit, update)} that.{self.truncation_note}"
        )


def _find_end(config: ResolvedConfig) -> int:
    return min(len(config.series), config.cutoff + 1 + _MAX_TEST_STEPS)


def _split_test_part(strategy: str, config: ResolvedConfig) -> Folds:
    layout, end = config.layout, _find_end(config)
    steps = end - config.cutoff - 1
    layouts = (
        replace(layout, horizon=steps, stride=steps),
        replace(layout, stride=layout.horizon, refit=NEVER),
        replace(layout, stride=layout.horizon, refit=layout.refit or 1),
    )
    return layouts[_STRATEGIES.index(strategy)].split_forward(config.series, config.cutoff, end)


def compare_refit_strategies(study: Study, model: str) -> RefitComparison:
    """Score all three strategies on the same rows: contiguous holdouts, regardless of the recipe's stride."""
    series, end = study.series, _find_end(study.config)
    steps = end - study.config.cutoff - 1
    tables = {title: study.predict(partial(_split_test_part, title), [model]) for title in _STRATEGIES}
    truncation_note = (
        f" These cover the first {series.calendar.format_steps(steps)} of the test part." if end < len(series) else ""
    )
    return RefitComparison(model, get_ranking_metric(tables["Refit"], study.config.score), tables, truncation_note)
