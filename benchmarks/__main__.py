"""`python -m benchmarks [NAME...]` runs the named benchmarks, or all. It needs requirements-dev.txt and Chromium."""

import compileall
import subprocess
import sys

from .environment import ROOT

DEFAULT_BENCHMARKS = ("backtests", "m3", "reading", "commands", "scaling", "limits", "browser", "load")

compileall.compile_dir(ROOT / "core", quiet=1)  # pip compiles the peers' bytecode too
for name in sys.argv[1:] or DEFAULT_BENCHMARKS:
    print(f"\n## {name}\n", flush=True)
    if exit_code := subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode:
        sys.exit(exit_code)
