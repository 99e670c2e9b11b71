"""Makes the seeds of the fuzz targets: a folder of small, valid files for each fuzz_NAME.c."""

import argparse
import shutil
from pathlib import Path

from samples import flight, formats, log, pgoutput, state, store

SEEDS = {
    "parquet": formats.parquet_seeds,
    "variant": formats.variant_seeds,
    "ipc": formats.ipc_seeds,
    "csv": formats.csv_seeds,
    "jsonl": formats.jsonl_seeds,
    "predicate": formats.predicate_seeds,
    "log": log.log_seeds,
    "vector": log.vector_seeds,
    "flight": flight.flight_seeds,
    "pgoutput": pgoutput.pgoutput_seeds,
    "state": state.state_seeds,
    "store": store.store_seeds,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("silt", type=Path)
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    for name, make_seeds in SEEDS.items():
        folder = args.folder / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        for number, seed in enumerate(make_seeds(args.silt)):
            (folder / f"{number:02}").write_bytes(seed)


if __name__ == "__main__":
    main()
