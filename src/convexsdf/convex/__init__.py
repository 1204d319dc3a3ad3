"""Convex functions and sets, their calculus, and automatic conjugation."""
