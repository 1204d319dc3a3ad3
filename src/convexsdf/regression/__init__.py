"""Penalized least squares with any convex penalty (Quaini and Trojani, 2021)."""
