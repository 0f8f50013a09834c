"""Where the wheel keeps heddle's libraries."""

import os

FOLDER = os.path.dirname(os.path.abspath(__file__))
LIBRARIES = os.path.join(FOLDER, "lib")


def library_path(name: str) -> str:
    return os.path.join(LIBRARIES, name)
