"""Print the benchmark tables: `python benchmarks/run.py [SUITE ...] [--only PATTERN]`.

A suite is a module in this folder whose `jobs()` yields `harness.Job`s.
"""

import argparse
import importlib
import re
from pathlib import Path

import harness

SUITES = sorted({path.stem for path in Path(__file__).parent.glob("*.py")} - {"harness", "run"})

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", default=SUITES, help=", ".join(SUITES))
    parser.add_argument("--only", default="", metavar="PATTERN", help="run the jobs whose names match")
    args = parser.parse_args()
    for suite in args.suites:
        print(f"\n## {suite}\n")
        jobs = importlib.import_module(suite).jobs()
        for line in harness.table(job for job in jobs if re.search(args.only, f"{job.name} {job.column}")):
            print(line, flush=True)
