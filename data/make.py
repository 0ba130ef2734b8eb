"""Regenerate the sample CSV files. Requires `pip install vega_datasets`."""

from pathlib import Path

import numpy as np
import pandas as pd
from statsmodels.datasets import co2
from vega_datasets import local_data


def load_temperatures() -> pd.DataFrame:
    return local_data.seattle_weather()[["date", "temp_min"]].set_axis(["Date", "Low (°C)"], axis=1)


def load_co2() -> pd.DataFrame:
    monthly = co2.load_pandas().data["co2"]["1975":].resample("MS").mean().round(2)
    return pd.DataFrame({"Month": monthly.index, "CO₂ (ppm)": monthly.to_numpy()})


def make_smoothed_noise(rng: np.random.Generator, count: int, persistence: float) -> np.ndarray:
    return pd.Series(rng.normal(size=count)).ewm(alpha=1 - persistence, adjust=False).mean().to_numpy()


def make_demand() -> pd.DataFrame:
    rng = np.random.default_rng(1)
    times = pd.date_range("2024-01-08", periods=24 * 7 * 12, freq="h")
    hour, workday = times.hour.to_numpy(), times.day_of_week < 5
    peaks = np.where(workday, 150, 50) * np.exp(-(((hour - 9) / 2.5) ** 2)) + 190 * np.exp(-(((hour - 18) / 3) ** 2))
    weather = 140 * make_smoothed_noise(rng, len(times) + 100, 0.97)[100:]
    load = 480 + peaks + 60 * workday * (abs(hour - 13) < 7) + weather + rng.normal(0, 8, len(times))
    return pd.DataFrame({"Time": times, "Demand (MW)": load.round(1)})


def make_random_walk() -> pd.DataFrame:
    prices = 100 + np.random.default_rng(4).normal(size=750).cumsum()
    return pd.DataFrame({"Date": pd.bdate_range("2022-01-03", periods=750), "Price": prices.round(2)})


def make_footfall() -> pd.DataFrame:
    rng, days = np.random.default_rng(2), pd.date_range("2023-01-01", "2025-01-14")
    promotion = (rng.random(len(days)) < 0.12).astype(int)
    weather = rng.choice(["dry", "showers", "wet"], len(days), p=[0.6, 0.25, 0.15])
    weekday_effect = np.array([-60, -80, -50, -20, 70, 380, 290])[days.day_of_week]
    level = 780 + 0.15 * np.arange(len(days)) + 250 * make_smoothed_noise(rng, len(days) + 50, 0.93)[50:]
    rain_effect = -45 * (weather == "showers") - 120 * (weather == "wet")
    visitors = (
        (level + weekday_effect + 170 * promotion + rain_effect + rng.normal(0, 35, len(days))).round().astype(int)
    )
    table = pd.DataFrame({"Date": days, "Visitors": visitors, "Promotion": promotion, "Weather": weather})
    table = table.astype({"Visitors": "Int64"})
    # Promotions are known 14 days ahead; visitors and weather have no future values.
    table.loc[days.year == 2025, ["Visitors", "Weather"]] = None
    return table


def make_products() -> pd.DataFrame:
    rng, months = np.random.default_rng(3), pd.date_range("2015-01-01", periods=120, freq="MS")
    steps, tables = np.arange(120), []
    # Level, annual growth, seasonal amplitude, peak month, random walk standard deviation, and length in months.
    parameters = {
        "Sun cream": (300, 0.04, 0.9, 7, 0.01, 120),
        "Umbrellas": (220, 0.0, 0.4, 11, 0.02, 120),
        "Headphones": (150, 0.16, 0.25, 12, 0.01, 120),
        "DVDs": (900, -0.2, 0.2, 12, 0.01, 120),
        "Batteries": (500, 0.0, 0.0, 1, 0.0, 120),
        "Notebooks": (400, 0.02, 0.5, 9, 0.015, 120),
        "Coffee": (800, 0.05, 0.08, 1, 0.01, 120),
        "Board games": (120, 0.0, 0.0, 1, 0.09, 120),
        "Water bottles": (90, 0.2, 0.4, 7, 0.02, 72),
        "Telescopes": (0.6, 0.0, 0.0, 1, 0.0, 120),
        "Smart plugs": (40, 0.3, 0.1, 12, 0.03, 30),
        "Air fryers": (60, 0.0, 0.0, 1, 0.0, 1),
    }
    for name, (level, growth, strength, peak, walk_std, month_count) in parameters.items():
        season = strength * np.cos(2 * np.pi * (months.month.to_numpy() - peak) / 12)
        sales = rng.poisson(level * np.exp(growth * steps / 12 + season + rng.normal(0, walk_std, 120).cumsum()))
        tables.append(pd.DataFrame({"Product": name, "Month": months, "Sales": sales}).tail(month_count))
    return pd.concat(tables)


if __name__ == "__main__":
    builders = {
        "temperatures": load_temperatures,
        "co2": load_co2,
        "demand": make_demand,
        "random-walk": make_random_walk,
        "footfall": make_footfall,
        "products": make_products,
    }
    for name, build in builders.items():
        build().to_csv(Path(__file__).with_name(f"{name}.csv"), index=False)
