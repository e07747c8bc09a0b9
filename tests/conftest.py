import os
import subprocess
import sys
from pathlib import Path

import pytest

# The tests' models are tiny. On a busy machine, torch's threads would spend most of their time waiting for each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the third-party data in ../shared")
    return folder


@pytest.fixture(scope="session")
def kgmend_command():
    def run(*arguments, **options):
        command = [sys.executable, "-m", "kgmend", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, check=False, **options)

    return run
