"""Print the benchmark tables: `python benchmarks/run.py [SUITE ...] [--only TEXT]`.

A suite is a module in this folder whose `jobs()` yields `harness.Job`s.
"""

import argparse
import importlib
from pathlib import Path

import harness

SUITES = sorted({path.stem for path in Path(__file__).parent.glob("*.py")} - {"harness", "run"})

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", default=SUITES, help=", ".join(SUITES))
    parser.add_argument("--only", default="", metavar="TEXT", help="run the jobs whose names hold this text")
    args = parser.parse_args()
    for suite in args.suites:
        print(f"\n## {suite}\n\n{harness.HEADER}")
        for job in importlib.import_module(suite).jobs():
            if args.only in job.name:
                print(harness.run(job), flush=True)
