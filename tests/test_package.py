import subprocess
import sys

import convexsdf as cs


def test_every_public_name_resolves_and_is_documented():
    assert [name for name in cs.__all__ if not getattr(cs, name).__doc__] == []


def test_a_fit_loads_neither_numba_nor_matplotlib():
    script = """
import sys
import convexsdf as cs
assert "cvxpy" not in sys.modules
cs.SmartSDF().fit([[0.01, -0.02], [-0.01, 0.03], [0.02, 0.01], [-0.015, -0.01], [0.0, -0.005]])
print(sorted({"numba", "matplotlib"} & set(sys.modules)))
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.stdout.strip(), result.stderr) == ("[]", "")
