"""Train with the command line on a benchmark folder, and report time, peak memory and test accuracy."""

import argparse
import resource
import subprocess
import sys
import time
from pathlib import Path

KGMEND = [sys.executable, "-m", "kgmend"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Any other option goes to `kgmend train`.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True, help="where to keep the model")
    arguments, options = parser.parse_known_args()
    began = time.perf_counter()
    subprocess.run([*KGMEND, "train", arguments.folder, "-o", arguments.output, *options], check=True)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    print(f"train: {time.perf_counter() - began:.0f} s, peak memory {peak:.2f} GB", flush=True)
    began = time.perf_counter()
    subprocess.run([*KGMEND, "evaluate", arguments.output, arguments.folder], check=True)
    print(f"evaluate: {time.perf_counter() - began:.0f} s")


if __name__ == "__main__":
    main()
