"""The Python package: estimates a second, and `read` against the manual's h5py recipe."""
from bench_sweep import sweep_command
from measure import BUILD, Benchmark, Session, figure, run, run_script


def package(session: Session) -> None:
    if not (BUILD / "python" / "ranksweep").is_dir():
        print("  the package was not built")
        return
    output = session.folder / "sweep.h5"
    run(*sweep_command(session), "-o", output)
    for label, value in run_script("package_rates.py", BUILD / "python", output, session.repeats).items():
        figure(label, value)


BENCHMARKS = [Benchmark("python", "estimates a second from a dict, and read against h5py", package)]
