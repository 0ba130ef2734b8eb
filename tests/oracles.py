"""Reference implementations: pandas for the features, and an explicit refit loop for the forecasts."""

import numpy as np
import pandas as pd


def compute_features_with_pandas(values, features):
    shifted, times = values.ffill().shift(), values.index
    columns = [shifted.shift(lag - 1) for lag in features.lags]
    for entry in features.rolling:
        statistic, window = entry.split(":")
        columns.append(shifted.rolling(int(window)).agg(statistic))
    columns += [shifted.expanding().agg(statistic) for statistic in features.expanding]
    categories = {
        "weekday": (times.day_of_week, range(7)),
        "hour": (times.hour, range(24)),
        "day": (times.day, range(1, 32)),
        "month": (times.month, range(1, 13)),
        "season": ((times + pd.DateOffset(months=1)).quarter, range(1, 5)),
    }
    for name in features.calendar:
        if name in categories:
            codes, levels = categories[name]
            columns += [codes == level for level in levels]
        else:
            columns.append(times.day_name().isin(["Saturday", "Sunday"]) if name == "weekend" else range(len(times)))
    return pd.DataFrame(np.column_stack(columns).astype(float), times)


def forecast_with_refit_loop(study, fit):
    """Forecast every test fold recursively. `fit(x, y)` returns a function from feature rows to predictions."""
    series, folds, recipe = study.series, study.config.test_folds, study.recipe
    values = pd.Series(series.values, series.times)
    forecasts = []
    for index, origin in enumerate(folds.origins):
        history = values.where(np.arange(len(values)) <= origin)
        if index % (recipe.refit or 10**9) == 0:
            table = (
                compute_features_with_pandas(history, study.config.features)
                .assign(y=history)
                .dropna()
                .tail(recipe.window or len(values))
            )
            predict = fit(table.drop(columns="y").to_numpy(), table["y"].to_numpy())
        for target in range(origin + 1, min(origin + folds.steps + 1, len(values))):
            history.iloc[target] = predict(
                compute_features_with_pandas(history, study.config.features).iloc[[target]].to_numpy()
            )[0]
            if target > origin + folds.gap and not np.isnan(series.values[target]):
                forecasts.append(history.iloc[target])
    return np.array(forecasts)
