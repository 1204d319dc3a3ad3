"""Lets the notebooks in this folder import the ``course`` package from the folder above."""

from pathlib import Path

__path__ = [str(Path(__file__).resolve().parents[1] / "course")]
