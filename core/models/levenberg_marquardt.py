"""Bounded nonlinear least squares by the Levenberg-Marquardt method, for the likelihoods of the statistical models.

A warm-started refit needs one or two iterations. SciPy's bounded solvers have more overhead per iteration than these
models take to evaluate, and cannot stop after the first.
"""

import math
from collections.abc import Callable

import numpy as np
lazy from scipy.linalg.lapack import dposv

from ..utils.errors import Refusal
from ..utils.types import FloatArray

_FINITE_DIFFERENCE_STEP = 1e-6
_MAX_ITERATIONS = 60
_MAX_DAMPING_ATTEMPTS = 8


class LevenbergMarquardt:
    """A minimizer of the sum of squared residuals (SSE) that can be iterated step by step.

    `compute_residuals` maps a row of parameters per point to a row of residuals per point; NaN marks infeasible
    parameters. Iteration stops once a step improves twice the log-likelihood by at most `tolerance`.
    """

    def __init__(
        self,
        compute_residuals: Callable[[FloatArray], FloatArray],
        start_parameters: FloatArray,
        lower: FloatArray,
        upper: FloatArray,
        tolerance: float = 2e-3,
    ) -> None:
        self._compute_residuals = compute_residuals
        self._lower = lower
        self._upper = upper
        self._tolerance = tolerance
        self._identity = np.eye(len(start_parameters))
        self._damping = 1e-4
        self._iteration_count = 0
        self.parameters, self._residuals, self.sse = self._evaluate(start_parameters)
        self.last_improvement = math.inf  # in twice the log-likelihood
        self.converged = not len(start_parameters)
        if not math.isfinite(self.sse):
            raise Refusal("Its fit did not converge on this data. Try another form.")

    def minimize(self) -> tuple[FloatArray, float]:
        """Iterate until convergence, and return the parameters and their SSE."""
        while not self.converged:
            self.step()
        return self.parameters, self.sse

    def step(self) -> None:
        gradient, hessian = self._compute_gradient_and_hessian()
        self.last_improvement = 0
        for _ in range(_MAX_DAMPING_ATTEMPTS):
            update = dposv(hessian + hessian * self._identity * self._damping, gradient)[1]
            parameters, residuals, sse = self._evaluate(self.parameters - update)
            if sse <= self.sse:
                self.last_improvement = len(residuals) * (1 - sse / self.sse) if self.sse else 0
                self.parameters, self._residuals, self.sse = parameters, residuals, sse
                self._damping = max(self._damping / 10, 1e-9)
                break
            self._damping = max(10 * self._damping, 1e-2)
        self._iteration_count += 1
        self.converged = self.last_improvement <= self._tolerance or self._iteration_count == _MAX_ITERATIONS

    def _evaluate(self, parameters: FloatArray) -> tuple[FloatArray, FloatArray, float]:
        parameters = np.minimum(np.maximum(parameters, self._lower), self._upper)
        residuals = self._compute_residuals(parameters[None])[0]
        return parameters, residuals, float(residuals.dot(residuals))

    def _compute_gradient_and_hessian(self) -> tuple[FloatArray, FloatArray]:
        """Compute the gradient and Gauss-Newton Hessian, masking parameters at an active bound or without effect."""
        # Lists are faster than arrays for so few parameters.
        values, lower, upper = self.parameters.tolist(), self._lower.tolist(), self._upper.tolist()
        delta = _FINITE_DIFFERENCE_STEP
        deltas = np.array(
            [[-delta if value + delta > bound else delta] for value, bound in zip(values, upper, strict=True)]
        )
        jacobian = (self._compute_residuals(self.parameters + self._identity * deltas) - self._residuals) / deltas
        gradient, hessian = jacobian.dot(self._residuals), jacobian.dot(jacobian.T)
        for index, (value, derivative) in enumerate(zip(values, gradient.tolist(), strict=True)):
            is_free = (derivative > 0 and value > lower[index]) or (derivative < 0 and value < upper[index])
            if not is_free or not 0 < hessian[index, index] < math.inf:
                gradient[index] = hessian[index] = hessian[:, index] = 0
                hessian[index, index] = 1
        return gradient, hessian
