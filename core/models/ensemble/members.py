"""The list of members, in the order of every array's member axis."""

from collections.abc import Sequence
from dataclasses import astuple
from typing import NamedTuple

import numpy as np

from ...data.seasonal_cycles import SeasonalCycle
from ...utils.types import BoolArray, FloatArray
from .config import AutoConfig
from .feature_builder import count_smoother_members
from .seasonal_profile import RULES_PER_CYCLE
from .smoother import SMOOTHER_MEMBER_COUNT


class EnsembleMembers(NamedTuple):
    names: tuple[str, ...]  # as the user reads them, so several members share one
    prior_weights: FloatArray  # by combination, the median's and then the mean's, and by member
    estimates_median: BoolArray
    adaptive_index: int  # of the main smoother's Theta, which is the first to follow a level shift

    @staticmethod
    def from_cycles(cycles: Sequence[SeasonalCycle], config: AutoConfig) -> EnsembleMembers:
        members = [("the latest level", config.rule_priors, True)] * 2
        for cycle in cycles:
            members += [(f"the pattern of earlier {cycle.name}s", config.rule_priors, True)] * RULES_PER_CYCLE
        members += [("exponential smoothing", config.smoother_priors, False)] * count_smoother_members(cycles)
        adaptive_index = len(members) - SMOOTHER_MEMBER_COUNT
        members += [
            ("regression", config.median_regression_priors, True),
            ("boosted trees", config.median_tree_priors, True),
            ("regression", config.mean_regression_priors, False),
            ("boosted trees", config.mean_tree_priors, False),
        ]
        names, priors, estimates_median = zip(*members, strict=True)
        return EnsembleMembers(
            names, np.array([astuple(prior) for prior in priors]).T, np.array(estimates_median), adaptive_index
        )
