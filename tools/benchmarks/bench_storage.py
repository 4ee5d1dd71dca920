"""Whether the store's own deflate encoder and HDF5 driver pay, against the programs of this folder's CMakeLists.txt."""
import sys
from dataclasses import replace

from bench_sweep import sweep_command
from bench_trace import trace_command
from measure import BUILD, RANKSWEEP, Benchmark, Session, baseline_figures, figure, program_of

STAND_INS = {"isal_encoder": "ISA-L's deflate", "stock_driver": "HDF5's stock driver"}


def against_libraries(session: Session) -> None:
    output = session.folder / "out.h5"
    # Over a gigabyte each: a small file reuses pages that were just freed, and hides the cost of the page cache.
    jobs = {"sweep": sweep_command(session, 1.8e7),
            "corpus": [*trace_command(session), "--set", "trace.seed={from: 1, to: 12}"]}
    for stand_in, library in STAND_INS.items():
        build = BUILD / "tests" / stand_in
        if not program_of(build, RANKSWEEP).exists():
            sys.exit(f"{program_of(build, RANKSWEEP)} is not built; run tools/test first")
        for job, command in jobs.items():
            print(f" the {job}; the baseline has {library}")
            usage = replace(session, baseline=build).median(*command, "-o", output, output=output)
            figure("CPU time, whole process", usage.cpu_s, "s")
            baseline_figures(usage)


BENCHMARKS = [
    Benchmark("storage", "the store's encoder and driver, against ISA-L and HDF5's own", against_libraries, heavy=True),
]
