"""Prints the events per CPU second that STAGE generates in its fast mode, for the job of sweeps/reference-job.yaml.

    stage_rate.py CHECKOUT FOLDER LAYERS

An event is a node of its Chakra files, which go in FOLDER. STAGE needs SymPy, pandas, protobuf, graphviz and tqdm.
"""
import os
import resource
import subprocess
import sys
from pathlib import Path

JOB = {"model_type": "gpt", "dp": 4, "tp": 4, "pp": 8, "dmodel": 4096, "dff": 16384, "head": 32, "kvhead": 32,
       "dvocal": 50688, "seq": 2048, "batch": 128, "micro_batch": 4}


def count_nodes(path: Path) -> int:
    """The messages after the first, each of which follows its length as a varint."""
    data, at, messages = path.read_bytes(), 0, 0
    while at < len(data):
        length, shift = 0, 0
        while data[at] >= 0x80:
            length, shift, at = length | (data[at] & 0x7F) << shift, shift + 7, at + 1
        at += 1 + (length | data[at] << shift)
        messages += 1
    return messages - 1


def main(checkout: str, folder: str, layers: str) -> None:
    options = {**JOB, "num_stacks": layers, "output_dir": Path(folder).resolve(), "output_name": "stage.%d.et"}
    flags = [word for name, value in options.items() for word in (f"--{name}", str(value))]
    subprocess.run([sys.executable, "-B", "main.py", *flags], cwd=checkout, check=True, stdout=sys.stderr,
                   env={**os.environ, "STAGE_MICROBATCH_OPTIMIZE": "1"})
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(sum(count_nodes(path) for path in Path(folder).glob("stage.*.et")) / (usage.ru_utime + usage.ru_stime))


if __name__ == "__main__":
    main(*sys.argv[1:])
