"""Minimum-dispersion stochastic discount factors under bounded pricing errors."""
