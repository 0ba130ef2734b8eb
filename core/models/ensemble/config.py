"""The main tuning constants of `auto`. `benchmarks/ablation.py` measures what each part is worth."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Priors:
    """A member's weight before any error is known, in each of the two combinations. Zero excludes it."""

    median: float
    mean: float


@dataclass(frozen=True)
class AutoConfig:
    # Preprocessing
    use_asinh: bool = True
    use_calendar_effects: bool = True
    shock_threshold: float = 7  # in mean absolute residuals
    shift_threshold: float = 6  # in mean absolute changes
    calendar_threshold: float = 2  # a calendar regressor's squared t statistic, over 2 ln(candidate count)

    # Smoothers
    smoothing_rates: tuple[float, ...] = (0.02, 0.05, 0.1, 0.2, 0.35, 0.6, 0.999)
    short_memory: tuple[float, float] = (5, 0.3)  # of a level, in steps: a constant, and a share of the steps ahead
    long_memory: tuple[float, float] = (15, 0.3)
    slope_cycles: tuple[float, ...] = (1.5, 6, 20)  # the memories of the slopes
    slope_ratio: float = 1  # how much a slope's memory grows with each step ahead
    likelihood_power: float = 0.5  # tempers the weights of `smoothing_rates`
    likelihood_steps: int = 100
    damping: float = 0.9
    seasonal_discount: float = 0.96  # per cycle
    annual_discount: float = 0.9
    additive_seasonal_discount: float = 0.6
    seasonal_reliability_gain: float = 2.5

    # Learners
    refit_growth: float = 0.2
    row_budget: int = 12_000
    series_budget: int = 100
    max_rows_per_value: int = 6
    ridge_penalty: float = 30
    series_penalty_power: float = 0.25  # series share shocks, so the penalty grows with their number
    mean_penalty_factor: float = 2
    residual_scale_power: float = 0.8
    min_tree_series: int = 10  # with fewer, the trees add little and take most of the time
    tree_count: int = 30
    learning_rate: float = 0.2
    leaf_count: int = 16
    min_leaf_values: int = 20
    linear_init_share: float = 0.7  # the trees are fitted to the residuals from this share of the regression

    # Combination. The rules and smoothers are numerous and correlated, so each has a small prior.
    rule_priors: Priors = Priors(0.35, 0.1)
    smoother_priors: Priors = Priors(0.35, 0.5)
    median_regression_priors: Priors = Priors(1, 0.3)
    median_tree_priors: Priors = Priors(1.5, 0.5)
    mean_regression_priors: Priors = Priors(0.2, 0.3)
    mean_tree_priors: Priors = Priors(0.2, 0.7)
    inverse_temperature: float = 30  # in a large sample, a member with 2% more error gets half the weight
    shrinkage_horizons: float = 8  # the sample size at which log weights are shrunk by half
    decay_horizons: float = 5
    local_share: float = 0.6  # of a log weight; the rest comes from the pooled errors
    shock_sizes: tuple[float, float] = (2, 8)  # scaled errors above which a target counts less: median, mean
    running_sum_weight: float = 1  # in the mean's loss, so that a lasting bias costs more than noise
    skewed_noise_ratio: float = 0.3  # noise over level at which a median's weight in the mean is divided by e
    shift_share: float = 0.7  # of the weight, which goes to the adaptive smoother after a level shift
    trim_fraction: float = 0.15
