"""One color per role, legible on light and dark backgrounds and distinguishable with color blindness."""

ACTUAL = "#2a7de1"
FORECAST = "#e5383b"
BASELINE = "#8b9099"
TRAINING = "#17a08c"
HOLDOUT = "#eda100"
GAP = "#8c6d46"
TEST = "#a56de2"
UNUSED = "#b4b9c2"
_SECONDARY_COLORS = ("#eda100", "#17a08c", "#a56de2", "#8c6d46", "#e377c2", "#56b4e9")
_SECONDARY_DASHES = ("dot", "dashdot", "longdash", "solid", "longdashdot")

_COLORS_BY_ROLE = {"actual": ACTUAL, "forecast": FORECAST, "baseline": BASELINE, "training": TRAINING, "test": TEST}
_COLORS_BY_ROLE |= {"holdout": HOLDOUT, "gap": GAP}
CSS_VARIABLES = "".join(f"--{role}:{color};" for role, color in _COLORS_BY_ROLE.items())


def apply_opacity(color: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(color[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def get_secondary_line_style(index: int) -> tuple[str, str]:
    """Return the color and dash pattern of the secondary line at `index`."""
    return _SECONDARY_COLORS[index % len(_SECONDARY_COLORS)], _SECONDARY_DASHES[index % len(_SECONDARY_DASHES)]
