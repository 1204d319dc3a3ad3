import subprocess
import sys
from pathlib import Path


def test_a_slice_of_the_stress_script():
    script = Path(__file__).resolve().parents[1] / "benchmarks" / "stress.py"
    command = [sys.executable, script, "--count", "200", "--jobs", "1"]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert "Seeds wrong: []" in run.stdout
