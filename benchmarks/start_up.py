"""Time `kgmend --help` and `kgmend demo` as whole processes, and list the enrich commands that import torch."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ENRICH_COMMANDS = (
    "inspect atlas.ttl",
    "convert atlas.ttl -o atlas.nt",
    "learn atlas.ttl census.ttl --before before.ttl --after after.ttl -o tidy.yaml",
    "run tidy.yaml atlas.ttl census.ttl -o countries.ttl",
)


def kgmend(command: str, folder: Path, *python_options: str) -> tuple[float, str]:
    began = time.perf_counter()
    arguments = [sys.executable, *python_options, "-m", "kgmend", *command.split()]
    done = subprocess.run(arguments, cwd=folder, capture_output=True, text=True, check=True)
    return time.perf_counter() - began, done.stderr


with tempfile.TemporaryDirectory() as scratch:
    print(f"--help: {statistics.median(kgmend('--help', Path(scratch))[0] for _ in range(9)):.2f} s")
    print(f"demo: {kgmend('demo -o .', Path(scratch))[0]:.1f} s")
    heavy = [c.split()[0] for c in ENRICH_COMMANDS if " torch\n" in kgmend(c, Path(scratch), "-X", "importtime")[1]]
    print(f"enrich commands that import torch: {', '.join(heavy) or 'none'}")
