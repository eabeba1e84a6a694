"""`make bench`: runs every benchmark, or those named in ARGS. Each has a process of its own, to measure its memory."""

import subprocess
import sys

BENCHMARKS = (
    *("launch", "cost", "service", "faults", "locality"),
    *("placement", "lending", "histories", "compare", "measure", "fleet"),
)

for name in sys.argv[1:] or BENCHMARKS:
    print(f"\n== {name}", flush=True)
    subprocess.run([sys.executable, "-c", f"from benchmarks.{name} import main; main()"], check=True)
