"""Turns the drop-in BLAS and LAPACK, and the interposer of cuBLAS and cuSOLVER, on and off in this process."""

import ctypes
import os
import re
import sys
import threading
import time

from heddle._native import LIBRARIES, library_path
from heddle._report import Counters, Report

INTERPOSERS = ("libheddle-blas.so.0", "libheddle-cublas.so.0")
#: Settings::Choice.
AS_OWNER, ON, OFF = range(3)


class Inheritance:
    """What new child processes get: the environment that `heddle run` would give them."""

    def __init__(self, report_address: str) -> None:
        self._entries = {"HEDDLE_REPORT": report_address, "ASAN_OPTIONS": "verify_asan_link_order=0"}
        # LD_PRELOAD is split at spaces and colons, and LD_LIBRARY_PATH at colons and semicolons.
        if not re.search("[ :]", LIBRARIES):
            self._entries["LD_PRELOAD"] = ":".join(map(library_path, INTERPOSERS))
        elif not re.search("[:;]", LIBRARIES):
            self._entries |= {"LD_PRELOAD": ":".join(INTERPOSERS), "LD_LIBRARY_PATH": LIBRARIES}

    def set(self, is_on: bool) -> None:
        # A variable is emptied and never removed, since adding one again is unsafe while other threads read them.
        for name, entry in self._entries.items():
            others = os.environ.get(name, "").replace(entry, "").strip(":")
            if name == "HEDDLE_REPORT":
                others = ""
            os.environ[name] = ":".join(filter(None, [others, entry if is_on else ""]))
        # joblib keeps its workers from one call to the next, unless it thinks that their settings have changed.
        if is_on and (executor := sys.modules.get("joblib.executor")):
            vars(executor)["_executor_args"] = ()


class Interposers:
    def __init__(self) -> None:
        self._is_preloaded = hasattr(ctypes.CDLL(None), "heddle_switch_1")
        if self._is_preloaded:
            self._libraries = [ctypes.CDLL(name) for name in INTERPOSERS if is_loaded(name)]
        else:
            self._libraries = [ctypes.CDLL(library_path(name)) for name in INTERPOSERS]
            loads = ctypes.CDLL(library_path("libheddle-loads.so"), ctypes.RTLD_GLOBAL)
            loads.heddle_listen_1(*(library.heddle_notice_objects_1 for library in self._libraries))
            for library in self._libraries:
                library.heddle_switch_1(OFF, False)
        self._counters = Counters(os.environ.get("HEDDLE_REPORT", ""))
        self._inheritance = Inheritance(self._counters.address)
        self._earlier_seconds = 0.0
        self._since = time.monotonic() if self._is_preloaded and not self._counters.is_paused else None

    @property
    def is_on(self) -> bool:
        return self._since is not None

    def _seconds_on(self) -> float:
        return self._earlier_seconds + (time.monotonic() - self._since if self._since is not None else 0)

    def switch(self, is_on: bool) -> None:
        if self._counters.is_owned:
            self._counters.pause(not is_on)
        self._inheritance.set(is_on)
        choice = (AS_OWNER if self._counters.is_owned else ON) if is_on else OFF
        for library in self._libraries:
            library.heddle_switch_1(choice, self._is_preloaded)
        self._earlier_seconds, self._since = self._seconds_on(), time.monotonic() if is_on else None

    def report(self) -> Report:
        return self._counters.read(self._seconds_on())


def is_loaded(name: str) -> bool:
    try:
        ctypes.CDLL(name, os.RTLD_NOLOAD)
    except OSError:
        return False
    return True


_lock = threading.RLock()
os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)
_opened: Interposers | None = None
#: All that have turned heddle on, and still want it.
_holders: set[object] = set()


def interposers() -> Interposers:
    global _opened
    _opened = _opened or Interposers()
    return _opened


class Enabled:
    """What `enable` returns. It keeps heddle on until `disable`, or until its own `with` block ends."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        with _lock:
            _holders.discard(self)
            if not _holders:
                disable()

    def __repr__(self) -> str:
        return "heddle is on. heddle.report() says what ran where."


def enable() -> Enabled:
    """Turns heddle on, for all threads and for libraries that are imported before or after, and in child processes."""
    with _lock:
        if interposers().is_on and not _holders:
            _holders.add("heddle run")
        interposers().switch(True)
        _holders.add(enabled := Enabled())
        return enabled


def disable() -> None:
    """Leaves all later calls to the program's own libraries. Those in progress finish where they are."""
    with _lock:
        _holders.clear()
        interposers().switch(False)


def report() -> Report:
    """What has run where and why, while heddle was on, in this process and its children."""
    with _lock:
        return interposers().report()
