"""`python -m heddle SCRIPT`, and the wheel's `heddle` command."""

import argparse
import atexit
import os
import runpy
import signal
import sys

import heddle
from heddle._native import FOLDER


def run_script() -> None:
    parser = argparse.ArgumentParser(prog="python -m heddle", description="Runs a script after heddle.enable().")
    parser.add_argument("--report", action="store_true", help="at the end, print what ran where and why")
    parser.add_argument("-m", dest="is_module", action="store_true", help="the script is a module's name")
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="SCRIPT ...", help="a script and its arguments")
    options = parser.parse_args()
    if not options.command:
        parser.error("name a script")
    script = options.command[0]
    if not options.is_module and not os.path.exists(script):
        parser.error(f"there is no file {script}")
    heddle.enable()
    if options.report:
        owner = os.getpid()
        atexit.register(lambda: os.getpid() == owner and print(heddle.report(), file=sys.stderr))
    sys.argv = options.command
    if options.is_module:
        runpy.run_module(script, run_name="__main__", alter_sys=True)
    else:
        if not getattr(sys.flags, "safe_path", sys.flags.isolated):
            sys.path[0] = os.path.dirname(os.path.realpath(script))
        runpy.run_path(script, run_name="__main__")


def run_command() -> None:
    command = os.path.join(FOLDER, "bin", "heddle")
    if not os.path.exists(command):
        sys.exit(
            "heddle: this build has no command. Install CLI11, fmt, nlohmann-json and libcsv, then build it again."
        )
    # Python ignores these two, and a program under `heddle run` would inherit that.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    os.execv(command, ["heddle", *sys.argv[1:]])


if __name__ == "__main__":
    run_script()
