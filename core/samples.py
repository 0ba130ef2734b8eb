"""The bundled samples. Their sources and licences are in data/README.md."""

from dataclasses import dataclass
from pathlib import Path

from .utils.errors import Refusal

_DATA_DIRECTORY = Path(__file__).parent.parent / "data"


@dataclass(frozen=True)
class Sample:
    title: str
    description: str
    file: str
    where: tuple[tuple[str, str], ...] = ()  # key filter for the default series of a multi-series file

    @property
    def path(self) -> Path:
        return _DATA_DIRECTORY / self.file


SAMPLES = {
    "temperatures": Sample(
        "Daily temperatures",
        "Seattle's daily lows, from NOAA. Tomorrow is easy to forecast and next week is not.",
        "temperatures.csv",
    ),
    "co2": Sample(
        "Monthly CO₂",
        "Carbon dioxide at Mauna Loa, from Keeling and Whorf. A trend and a season that a model can learn.",
        "co2.csv",
    ),
    "demand": Sample(
        "Hourly demand",
        "Generated electricity demand, with one cycle a day and another each week.",
        "demand.csv",
    ),
    "random-walk": Sample(
        "Random walk",
        "Generated from pure chance. Nothing can really beat repeating the last value.",
        "random-walk.csv",
    ),
    "footfall": Sample(
        "Shop footfall",
        "Generated visitor counts, with busy weekends, promotions and weather.",
        "footfall.csv",
    ),
    "products": Sample(
        "Twelve products",
        "Generated monthly sales: seasonal, growing, erratic, rarely sold and newly launched.",
        "products.csv",
        (("Product", "Sun cream"),),
    ),
}


def sample(name: str) -> Sample:
    if name not in SAMPLES:
        raise Refusal(f"There is no sample '{name[:40]}'. The samples are {', '.join(SAMPLES)}.")
    return SAMPLES[name]
