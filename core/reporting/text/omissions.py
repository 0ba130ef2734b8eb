"""Sentences about the series that a total leaves out, and those that it includes although they are late or at zero."""

from collections.abc import Sequence

from ...config.resolved import ResolvedConfig
from ...pipeline.totals import OmissionReason, OmittedSeries
from ...utils.text import join_words

_MAX_NAMED = 5


def list_omission_warnings(omitted: Sequence[OmittedSeries]) -> list[str]:
    """Return a sentence per reason, which names the largest series with their shares."""
    warnings = []
    for reason in OmissionReason:
        if names := [f"{item.key} ({item.share:.1%})" for item in omitted if item.reason == reason]:
            subject = "which" if len(names) == 1 else "each of which"
            warnings.append(f"The Total leaves out {join_words(names, _MAX_NAMED)}, {subject} {reason}.")
    return warnings


def describe_late_series(configs: Sequence[ResolvedConfig]) -> str:
    """Return an empty string if every active series reaches the end of the panel."""
    late = sorted((config for config in configs if config.lag), key=lambda config: (-config.lag, config.series.key))
    lags = {config.series.key: config.series.calendar.format_steps(config.lag) for config in late}
    if len(lags) < 2:
        return "".join(f"{key} is {lag} late, so it is forecast from its own last value." for key, lag in lags.items())
    extent = f"{'up to ' * (len(set(lags.values())) > 1)}{next(iter(lags.values()))}"
    return f"{join_words([*lags], _MAX_NAMED)} are {extent} late, so each is forecast from its own last value."


def describe_possible_closures(keys: Sequence[str]) -> str:
    """Name the series whose trailing zeros lower the total. Return an empty string if `keys` is empty."""
    if not keys:
        return ""
    return (
        f"{join_words(sorted(keys), _MAX_NAMED)} {'ends' if len(keys) == 1 else 'each end'} in an unusual run of "
        "zeros. The Total is lower for it, as the forecast allows both for the run to go on and for it to end."
    )


def describe_activity(config: ResolvedConfig) -> str:
    """Return an empty string unless the series is late or has ended."""
    if not (config.has_ended or config.lag):
        return ""
    last_time = config.series.format_label(len(config.series) - 1)
    if config.has_ended:
        return f"The series ended with {last_time}, so it is in no total."
    return f"The series is late. Its last value is for {last_time}, and its forecast starts from there."
