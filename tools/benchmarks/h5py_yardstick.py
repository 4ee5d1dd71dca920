"""Prints the rows per CPU second at which h5py stores columns that are already in memory.

    h5py_yardstick.py SOURCE.h5 TARGET.h5 TABLE...

Only the storing is timed, with shuffle, gzip level 1 and the source's types and chunk size.
"""
import os
import sys
import time

import h5py


def main(source_path: str, target_path: str, *tables: str) -> None:
    rows, cpu_s = 0, 0.0
    with h5py.File(source_path) as source, h5py.File(target_path, "w") as target:
        for table in tables:
            for dataset in source[table].values():
                values = dataset[:]
                start = time.process_time()
                target.create_dataset(
                    dataset.name, data=values, chunks=dataset.chunks, shuffle=True, compression="gzip",
                    compression_opts=1,
                )
                target.flush()
                cpu_s += time.process_time() - start
            rows += len(values)
    os.remove(target_path)
    print(rows / cpu_s)


if __name__ == "__main__":
    main(*sys.argv[1:])
