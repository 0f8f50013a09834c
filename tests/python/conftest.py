import os
import subprocess
import sys
import textwrap

import pytest

PRELUDE = """
import heddle

def calls(routine, where):
    return sum(row.calls for row in heddle.report().rows if (row.routine, row.where) == (routine, where))
"""
DEVICES = {"cpu": {"HEDDLE_DEVICE": "cpu"}, "check:0": {"HEDDLE_DEVICE": "check", "HEDDLE_PLACEMENT": "gpu"}}


@pytest.fixture
def run(tmp_path):
    """Runs a script in a new process, whose calls all go to `device`, and returns what it printed."""

    def run_script(script, device="check:0", runner=(sys.executable,), warns=False, **variables):
        path = tmp_path / "script.py"
        path.write_text(PRELUDE + textwrap.dedent(script))
        environment = os.environ | DEVICES.get(device, {}) | variables
        ended = subprocess.run([*runner, path], env=environment, capture_output=True, text=True, timeout=120)
        assert ended.returncode == 0 and ("warning" in ended.stderr) == warns, ended.stdout + ended.stderr
        return ended.stdout + ended.stderr

    return run_script
