"""`make bench`: runs every benchmark, or those named in ARGS."""

import importlib
import sys

BENCHMARKS = ("launch", "service", "faults", "locality", "placement", "lending", "lending_cost", "compare", "fleet")

for name in sys.argv[1:] or BENCHMARKS:
    print(f"\n== {name}", flush=True)
    importlib.import_module(f"benchmarks.{name}").main()
