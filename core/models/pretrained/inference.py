"""Inference. The network is loaded once per process, and runs one batch at a time to bound its memory."""

import os
import threading
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
lazy import torch
lazy from chronos import Chronos2Pipeline
lazy from transformers.utils import logging

from ...utils import parallel
from ...utils.types import FloatArray

_INFERENCE_LOCK = threading.Lock()


@lru_cache(maxsize=1)
def _load_pipeline(directory: Path) -> Any:
    logging.disable_progress_bar()
    return Chronos2Pipeline.from_pretrained(directory, device_map="cpu", local_files_only=True)


def predict_quantiles(directory: Path, inputs: list[dict[str, Any]], steps: int, levels: list[float]) -> FloatArray:
    """Return quantiles by input, step and level. Cross-learning is off, as one input may contain another's future."""
    with _INFERENCE_LOCK:
        pipeline = _load_pipeline(directory)
        torch.set_num_threads(parallel.get_worker_limit() or os.cpu_count() or 1)
        outputs, _ = pipeline.predict_quantiles(inputs, steps, levels, cross_learning=False)
    return np.array([output[0].numpy() for output in outputs], dtype=np.float64)
