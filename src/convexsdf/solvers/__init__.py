"""Numerical routines: arrays in, arrays out. None of them grades its own answer."""
