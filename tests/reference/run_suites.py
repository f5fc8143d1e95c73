"""Run the reference BLAS's test programs, from Debian's libblas-test, on shoal's own kernels."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SWITCH = re.compile(r"^(\w+)( +)T( PUT F FOR NO TEST)", re.MULTILINE)
LEVEL_3 = ("GEMM", "TRSM", "SYRK")


def list_routines(folder):
    """Each program, with its input and the name of one routine that it tests."""
    for level in "23":
        for letter in "sdcz":
            text = (folder / f"{letter}blat{level}.in").read_text()
            for name, _, _ in SWITCH.findall(text):
                if level == "2" or name[1:] in LEVEL_3:
                    yield folder / f"xblat{level}{letter}", text, name


def fault_of(program, text, name, environment):
    """The programs exit with 0 whatever happens, and use the system's BLAS if the shim fails to."""
    alone = SWITCH.sub(lambda m: m[0] if m[1] == name else f"{m[1]}{m[2]}F{m[3]}", text)
    with tempfile.TemporaryDirectory() as folder:
        outcome = subprocess.run(
            program, input=alone, cwd=folder, env=environment, capture_output=True, text=True
        )
        report = "".join(path.read_text() for path in Path(folder).glob("*.out"))
    report += outcome.stdout + outcome.stderr
    passed = re.search(rf"{name} +PASSED THE COMPUTATIONAL TESTS \( *(\d+) CALLS\)", report)
    if (
        passed
        and f"shim {name} {passed[1]}\n" in report
        and re.search(rf"{name} +PASSED THE TESTS OF ERROR-EXITS", report)
        and "END OF TESTS" in report
    ):
        return None
    return f"{name} failed:\n{report}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder of xblat2s")
    parser.add_argument("shim", type=Path)
    parser.add_argument("route")
    arguments = parser.parse_args()
    environment = os.environ | {
        "LD_PRELOAD": str(arguments.shim.resolve()),
        "SHOAL_SHIM_ROUTE": arguments.route,
        "OPENBLAS_NUM_THREADS": "1",
    }
    routines = list(list_routines(arguments.programs.resolve()))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        faults = list(filter(None, pool.map(lambda x: fault_of(*x, environment), routines)))
    print(*faults, f"{len(routines) - len(faults)} of {len(routines)} routines passed", sep="\n")
    return bool(faults) or len(routines) != 2 * (16 + 17) + 4 * len(LEVEL_3)


if __name__ == "__main__":
    sys.exit(main())
