"""Maximum likelihood estimation of a given ETS form, on statsmodels' compiled recursions."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
lazy from statsmodels.tsa.exponential_smoothing import _ets_smooth

from ..utils.cancellation import check_cancelled
from ..utils.errors import Refusal
from ..utils.types import FloatArray, IntArray, cached_readonly
from .levenberg_marquardt import LevenbergMarquardt
from .refitting import require_min_length
from .seasonality import compute_seasonal_indices

_MAX_STATE_CELLS = 60_000_000
_CHUNK_STATE_CELLS = 4_000_000
# In statsmodels' order: alpha, beta*, gamma*, phi, initial level, initial trend. The last two are offsets from a line
# fitted to the first values.
_START_PARAMETERS = np.array([0.3, 0.1, 0.1, 0.95, 0, 0])
_LOWER_BOUNDS = np.array([1e-4, 1e-4, 1e-4, 0.8, -np.inf, -np.inf])
_UPPER_BOUNDS = np.array([1 - 1e-4, 1 - 1e-4, 1 - 1e-4, 0.98, np.inf, np.inf])


@dataclass(frozen=True)
class EtsForm:
    """The error, trend and seasonal components of an ETS model."""

    error: str  # A or M
    trend: str  # N, A or Ad
    seasonal: str  # N, A or M
    season: int
    auto_selected: bool = False  # if True, fall back to additive components when a refit fails

    def __str__(self) -> str:
        return f"ETS({self.error},{self.trend},{self.seasonal})"

    @property
    def period(self) -> int:
        return 1 if self.seasonal == "N" else self.season

    @cached_readonly
    def free_indices(self) -> IntArray:
        has_trend = self.trend != "N"
        return np.array([True, has_trend, self.seasonal != "N", self.trend == "Ad", True, has_trend]).nonzero()[0]

    def fit(self, values: FloatArray, start_parameters: FloatArray | None = None) -> EtsFit:
        try:
            return EtsEstimator(self, values, start_parameters).fit()
        except Refusal:
            if not self.auto_selected:
                raise
            additive_form = replace(self, error="A", seasonal=self.seasonal.replace("M", "A"))
            return EtsEstimator(additive_form, values, start_parameters).fit()

    def validate_values(self, values: FloatArray) -> None:
        if self.seasonal != "N" and self.season == 1:
            raise Refusal(f"{self} needs a season, and this data has none. Set one, or end its form in N.")
        require_min_length(values, max(2 * self.period, len(self.free_indices) + 1))
        # Zeros are valid as long as the fitted values stay positive.
        if "M" in (self.error, self.seasonal) and (minimum := values.min()) <= 0 and (minimum < 0 or not values.any()):
            raise Refusal(f"{self} multiplies, so it needs values above zero. Use A in place of M.")
        if len(values) * self.period > _MAX_STATE_CELLS:
            raise Refusal(
                f"A season of {self.period:,} steps is too long for it on {len(values):,} values. Set one of at most "
                f"{_MAX_STATE_CELLS // len(values):,}, or total the data by the hour."
            )

    def compute_initial_states(self, values: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return statsmodels' initial parameter and state vector, and a scaled basis vector per free parameter."""
        is_multiplicative = self.seasonal == "M"
        initial_length = min(max(10, 2 * self.period), len(values))
        seasonal_indices = (
            compute_seasonal_indices(values, self.period, is_multiplicative) if self.period > 1 else np.zeros(1)
        )
        steps = np.arange(initial_length)
        seasonal_component = seasonal_indices[steps % self.period]
        time = steps - (initial_length - 1) / 2
        remove_component = np.divide if is_multiplicative else np.subtract
        deseasonalized = remove_component(values[:initial_length], seasonal_component)
        slope = time.dot(deseasonalized - deseasonalized[0]) / time.dot(time) if self.trend != "N" else 0
        level = deseasonalized.sum() / initial_length - slope * (initial_length + 1) / 2
        basis = np.eye(6, 6 + self.period)
        mean_absolute_change = float(np.abs(values[1:] - values[:-1]).sum()) / (len(values) - 1)
        state_scale = max(mean_absolute_change, 1e-6 * abs(float(level)))
        basis[4:] *= state_scale
        initial_vector = np.concatenate([[0, 0, 0, self.trend != "Ad", level, slope], seasonal_indices[::-1]])
        return initial_vector, basis[self.free_indices]

    def make_smoother(self, values: FloatArray) -> Callable[[FloatArray], tuple[FloatArray, FloatArray]]:
        """Return a function from parameter rows to fitted values per row, and the states of the last row."""
        # Private API, pinned in requirements.txt: the public ETSModel spends most of a fit outside these recursions.
        recursion = _ets_smooth._ets_smooth_add_mul if self.seasonal == "M" else _ets_smooth._ets_smooth_add_add
        values, is_fixed = values.copy(), np.zeros(6 + self.period, dtype=np.int64)

        def smooth(parameter_rows: FloatArray) -> tuple[FloatArray, FloatArray]:
            check_cancelled()
            fitted = np.empty((len(parameter_rows), len(values)))
            states = np.empty((len(values), len(is_fixed) - 4))
            for index in range(len(parameter_rows)):
                parameters = parameter_rows[index]
                recursion(parameters, values, fitted[index], states, is_fixed, parameters, True, True)
            return fitted, states

        return smooth


class EtsEstimator:
    """An ETS fit whose optimizer can be iterated step by step."""

    def __init__(self, form: EtsForm, values: FloatArray, start_parameters: FloatArray | None = None) -> None:
        form.validate_values(values)
        (initial_vector, basis) = form.compute_initial_states(values)
        smooth = form.make_smoother(values)
        mean_weights = np.full((len(values), 1), 1 / len(values))

        def compute_residuals(points: FloatArray) -> FloatArray:
            fitted = smooth(points.dot(basis) + initial_vector)[0]
            if form.error == "A":
                return values - fitted
            # Scale the residuals so that minimizing their sum of squares maximizes the likelihood.
            return np.asarray((values / fitted - 1) * np.exp(np.log(fitted).dot(mean_weights)))

        self.form = form
        self._initial_vector = initial_vector
        self._basis = basis
        free_indices = form.free_indices
        self.optimizer = LevenbergMarquardt(
            compute_residuals,
            _START_PARAMETERS[free_indices] if start_parameters is None else start_parameters,
            _LOWER_BOUNDS[free_indices],
            _UPPER_BOUNDS[free_indices],
        )

    def fit(self) -> EtsFit:
        parameters, sse = self.optimizer.minimize()
        return EtsFit(self.form, parameters, sse, parameters.dot(self._basis) + self._initial_vector)


@dataclass(frozen=True)
class EtsFit:
    form: EtsForm
    parameters: FloatArray
    sse: float
    full_parameters: FloatArray

    def predict(self, values: FloatArray, origins: IntArray, steps: int) -> FloatArray:
        step_offsets = np.arange(steps)
        chunk_length = _CHUNK_STATE_CELLS // self.form.period + 1
        full_parameters = self.full_parameters.copy()
        state_columns = np.concatenate([[0, 1], 1 + self.form.period - step_offsets % self.form.period])
        states = np.empty((len(origins), len(state_columns)))
        # The smoother stores `period` seasonal states per step, so process in chunks to bound memory.
        for start in range(0, len(values), chunk_length):
            chunk_states = self.form.make_smoother(values[start : start + chunk_length])(full_parameters[None])[1]
            in_chunk = origins // chunk_length == start // chunk_length
            states[in_chunk] = chunk_states[origins[in_chunk, None] - start, state_columns]
            full_parameters[4:] = chunk_states[-1]
        trend = states[:, :1] + states[:, 1:2] * (self.full_parameters[3] ** (step_offsets + 1)).cumsum()
        seasonal = states[:, 2:]
        return np.asarray(trend * seasonal if self.form.seasonal == "M" else trend + seasonal)
