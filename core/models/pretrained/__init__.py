"""Chronos-2, Amazon's open pretrained forecaster. torch is imported only when a forecast is requested."""
