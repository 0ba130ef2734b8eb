"""Conversion between a `Series` and a DataFrame. Snapshots store this format, so a change needs a migration."""

import re
from typing import Any

import numpy as np
import pandas as pd

from ..data.calendars import Calendar
from ..data.external_forecasts import ExternalForecasts
from ..data.series import Series

# Snapshots of versions 1 and 2 have no "averaged" key. Their reports averaged a series with one of these in its name.
_VERSION_2_AVERAGED_WORD = re.compile(
    r"price|preis|prix|precio|temp\w*|rate|ratio|index|share|level|close|open|high|low|average|avg|mean|median|balance|"
    r"stock|inventory|ppm|pressure|humidity|speed|score|yield|cpi|population|headcount|[cf]|fx|exchange|kurs|"
    r"(usd|eur|gbp|jpy|chf|cad|aud|nzd|cny|inr|btc){2}"
)


def series_to_frame(series: Series) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Return the frame and its JSON-serializable metadata."""
    columns: dict[str, pd.Series] = {"time": pd.Series(series.times), "value": pd.Series(series.values)}
    if series.offsets is not None:
        columns["offset"] = pd.Series(series.offsets)
    for index, name in enumerate(series.exog):
        column = series.exog[name].reset_index(drop=True)
        # Unused categories come from other series in the file, and must not be disclosed.
        columns[f"extra {index}"] = column.cat.remove_unused_categories() if column.dtype == "category" else column
    if external := series.external_forecasts:
        arrays = {"origin": external.origins, "target": external.targets} | dict(enumerate(external.values.values()))
        columns |= {f"brought {name}": pd.Series(values) for name, values in arrays.items()}
    metadata: dict[str, Any] = {
        "name": series.name,
        "key": series.key,
        "where": series.where,
        "percent": series.percent,
        "averaged": series.is_averaged,
    }
    metadata |= {
        "length": len(series),
        "rows": len(series.exog),
        "brought": external and [external.models, list(external.values)],
    }
    return pd.DataFrame(columns), metadata | {"extras": list(series.exog), "calendar": series.calendar.model_dump()}


def series_from_frame(frame: pd.DataFrame, metadata: Any) -> Series:
    observed_rows = frame.head(metadata["length"])
    times = observed_rows["time"] if observed_rows["time"].dtype.kind == "M" else observed_rows["time"].astype(np.int64)
    return Series(
        metadata["name"],
        np.asarray(observed_rows["value"], dtype=np.float64),
        pd.Index(times).rename(None),
        Calendar.model_validate(metadata["calendar"]),
        pd.DataFrame(
            {name: frame[f"extra {index}"][: metadata["rows"]] for index, name in enumerate(metadata["extras"])}
        ),
        np.asarray(observed_rows["offset"], dtype=np.int64)
        if "offset" in observed_rows and observed_rows["offset"].notna().all()
        else None,
        metadata["key"],
        tuple(map(tuple, metadata["where"])),
        metadata["percent"],
        metadata["brought"]
        and _restore_external_forecasts(frame.dropna(subset="brought origin"), *metadata["brought"]),
        is_averaged=metadata["averaged"] if "averaged" in metadata else _is_averaged_in_version_2(metadata),
    )


def _is_averaged_in_version_2(metadata: Any) -> bool:
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", metadata["name"]).lower())
    return metadata["percent"] or any(map(_VERSION_2_AVERAGED_WORD.fullmatch, [*words, "".join(words)]))


def _restore_external_forecasts(frame: pd.DataFrame, models: list[str], names: list[str]) -> ExternalForecasts:
    origins, targets = (frame[f"brought {name}"].to_numpy(np.int64) for name in ("origin", "target"))
    values = {name: frame[f"brought {index}"].to_numpy(np.float64) for index, name in enumerate(names)}
    return ExternalForecasts(origins, targets, values, tuple(models))
