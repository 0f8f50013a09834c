"""scripts/gpu-suites, over a program that stands in for GoogleTest's."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "scripts" / "gpu-suites"
TESTS = [f"{group}.Test{n}/cuda" for group in ("Shared", "Serial", "Alone") for n in range(10)]
# A file named after a test says how it ends. `events` gets each start and end, in order.
PROGRAM = f"""#!{sys.executable}
import fnmatch, os, pathlib, sys
folder = pathlib.Path(__file__).parents[1]
patterns = sys.argv[1].removeprefix("--gtest_filter=").split(":")
tests = [test for test in {TESTS} if any(fnmatch.fnmatch(test, each) for each in patterns)]
if "--gtest_list_tests" in sys.argv:
    for test in tests:
        print(test.replace(".", ".\\n  ") + '  # GetParam() = "cuda"')
    sys.exit()
status = 0
for test in tests:
    fate = folder / test.removesuffix("/cuda")
    fate = fate.read_text() if fate.exists() else "OK"
    for event in "start", "end":
        with open(folder / "events", "a") as events:
            events.write(f"{{event}} {{test}} {{os.environ.get('SETTING')}}\\n")
    if fate == "crash":
        os._exit(139)
    status = {{"FAILED": 1, "late crash": 139}}.get(fate, status)
    print(f"[ {{fate.replace('late crash', 'OK'):>8}} ] {{test}} (1 ms)", flush=True)
sys.exit(status)
"""
TABLE = """alone	Alone.*
serial	Serial.*
run	plain	Plain	program	*/cuda
run	set	Set	program	Shared.*	SETTING=a,b
run	empty	Empty	program	None.*
"""


class GpuSuites(unittest.TestCase):
    def setUp(self):
        work = tempfile.TemporaryDirectory()
        self.addCleanup(work.cleanup)
        self.folder = Path(work.name)
        self.program = self.folder / "bin" / "program"
        self.program.parent.mkdir()
        self.program.write_text(PROGRAM)
        self.program.chmod(0o755)
        (self.folder / "suites.tsv").write_text(TABLE)

    def start(self, status, *suites):
        """Returns what it printed, and keeps the events."""
        events = self.folder / "events"
        events.write_text("")
        command = [sys.executable, SCRIPT, self.folder, self.folder / "log", *suites]
        ended = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        self.assertEqual(ended.returncode, status, ended.stdout)
        self.events = [line.split() for line in events.read_text().splitlines()]
        self.started = sorted((test, setting) for event, test, setting in self.events if event == "start")
        return ended.stdout

    def test_each_test_runs_once_with_its_settings_and_the_lone_ones_last(self):
        (self.folder / "Serial.Test3").write_text("SKIPPED")
        for _ in range(2):
            printed = self.start(0, "plain", "set")
            self.assertEqual(printed, "Plain: 29 of 30 passed\n  skipped: Serial.Test3/cuda\nSet: 10 of 10 passed\n")
            self.assertEqual(self.started, sorted([(t, "None") for t in TESTS] + [(t, "a,b") for t in TESTS[:10]]))
            last = [(event, test.split(".")[0]) for event, test, _ in self.events[-20:]]
            self.assertEqual(last, [("start", "Alone"), ("end", "Alone")] * 10)

    def test_any_bad_end_fails_and_the_next_start_runs_what_is_left(self):
        for fate, left in ("FAILED", [4]), ("crash", [4, 6, 8]), ("late crash", [0, 2, 4, 6, 8]):
            with self.subTest(fate):
                (self.folder / "Shared.Test4").write_text(fate)
                names = [TESTS[n] for n in left]
                self.assertIn(f"failed or not reached: {' '.join(names)}\n", self.start(1, "plain"))
                (self.folder / "Shared.Test4").unlink()
                self.assertIn("Plain: 30 of 30 passed", self.start(0, "plain"))
                self.assertEqual([test for test, _ in self.started], names)

    def test_a_new_build_runs_everything_again(self):
        (self.folder / "Shared.Test4").write_text("FAILED")
        self.start(1, "plain")
        os.utime(self.program, ns=(0, self.program.stat().st_mtime_ns + 10**9))
        self.start(1, "plain")
        self.assertEqual(len(self.started), len(TESTS))

    def test_nothing_to_run_is_an_error(self):
        self.assertIn("Empty has no tests", self.start(1, "empty"))
        self.assertIn("no suite named other", self.start(1, "plain", "other"))
        self.assertEqual(self.started, [])


if __name__ == "__main__":
    unittest.main()
