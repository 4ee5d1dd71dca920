"""Finds the benchmarks, and runs those that are asked for."""
import argparse
import importlib
import os
import tempfile
from pathlib import Path

from measure import BUILD, HERE, PROGRAMS, RANKSWEEP, Benchmark, Session, program_of, run

PEERS = {"calculon": "calculon-ai/calculon", "stage": "astra-sim/stage"}


def machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    name = next((line.partition(":")[2].strip() for line in lines if line.startswith("model name")), "unknown CPU")
    return f"{name}, {len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.2f}"


def parse_arguments(benchmarks: dict[str, Benchmark]) -> argparse.Namespace:
    listing = [f"  {name:<16}{each.summary}{' (heavy)' if each.heavy else ''}" for name, each in benchmarks.items()]
    parser = argparse.ArgumentParser(
        prog="tools/bench", epilog="\n".join(["benchmarks:", *listing]), formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="the default is every one that is not heavy")
    parser.add_argument("--all", action="store_true", help="the heavy ones too")
    parser.add_argument("--smoke", action="store_true", help="tiny sizes, only to see that they run")
    parser.add_argument("--repeats", type=int, default=5, metavar="N", help="runs to take the median of (5)")
    parser.add_argument("--folder", type=Path, default=BUILD, help="where the files go for a while (build/)")
    parser.add_argument("--baseline", type=Path, metavar="BUILD_FOLDER",
                        help="another build, whose programs take turns with this one's; prints the ratios")
    for peer, repository in PEERS.items():
        parser.add_argument(f"--{peer}", type=Path, metavar="PATH", help=f"a checkout of {repository}, to measure too")
    arguments = parser.parse_args()
    for name in arguments.names:
        if name not in benchmarks:
            parser.error(f"no benchmark is called '{name}'; choose from {', '.join(benchmarks)}")
    for folder in [arguments.folder, *(getattr(arguments, peer) for peer in PEERS)]:
        if folder and not folder.is_dir():
            parser.error(f"{folder} is not a folder")
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    if not RANKSWEEP.exists():
        parser.error(f"{RANKSWEEP} is not built; run tools/test first")
    for program in [program_of(arguments.baseline, each) for each in PROGRAMS] if arguments.baseline else []:
        if not program.is_file():
            parser.error(f"--baseline needs a build folder with both programs, and {program} is missing")
    return arguments


def main() -> None:
    modules = [importlib.import_module(file.stem) for file in sorted(HERE.glob("bench_*.py"))]
    benchmarks = {each.name: each for module in modules for each in module.BENCHMARKS}
    arguments = parse_arguments(benchmarks)
    peers = {peer: getattr(arguments, peer).resolve() for peer in PEERS if getattr(arguments, peer)}
    print(f"{run(RANKSWEEP, '--version').stdout.strip()} on {machine()}")
    if arguments.baseline:
        print(f"baseline: {run(program_of(arguments.baseline, RANKSWEEP), '--version').stdout.strip()}")
    for name in arguments.names or [name for name, each in benchmarks.items() if arguments.all or not each.heavy]:
        print(f"\n{name}: {benchmarks[name].summary}", flush=True)
        with tempfile.TemporaryDirectory(prefix="bench-", dir=arguments.folder) as folder:
            repeats = 1 if arguments.smoke else arguments.repeats
            benchmarks[name].run(Session(Path(folder), repeats, arguments.smoke, peers, arguments.baseline))


if __name__ == "__main__":
    main()
