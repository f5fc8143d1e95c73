"""Run clang-tidy on each source file of a build, once, and in parallel."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

root = Path(__file__).resolve().parents[1]
build = Path(sys.argv[1]).resolve()
# Of a file that is compiled for each instruction set, this keeps the last and widest.
commands = {
    entry["file"]: entry
    for entry in json.loads((build / "compile_commands.json").read_text())
    if root in Path(entry["file"]).parents and root / "build" not in Path(entry["file"]).parents
}
(build / "tidy").mkdir(exist_ok=True)
(build / "tidy/compile_commands.json").write_text(json.dumps(list(commands.values())))


def passes(file):
    outcome = subprocess.run(
        ["clang-tidy", "--quiet", "-p", build / "tidy", file], capture_output=True, text=True
    )
    if outcome.returncode:
        print(outcome.stdout, outcome.stderr, flush=True)
    return outcome.returncode == 0


with ThreadPoolExecutor(os.cpu_count()) as pool:
    sys.exit(not all(list(pool.map(passes, commands))))
