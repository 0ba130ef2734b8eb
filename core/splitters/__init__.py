"""The train/test cutoff, cross-validation folds and calibration windows, as positions."""
