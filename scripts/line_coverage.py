"""Reports the share of lines that the tests ran, by folder, and fails if the library's is low."""

import argparse
import json
import os
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LIBRARY = "src"
COMMAND = "apps"
LEAST_PERCENT = 90


@dataclass
class Tally:
    count: int = 0
    covered: int = 0

    def add(self, figures: dict[str, int]) -> None:
        self.count += figures["count"]
        self.covered += figures["covered"]

    @property
    def percent(self) -> float:
        return 100 * self.covered / self.count if self.count else 0


def merge_profiles(build: Path) -> Path:
    merged = build / "merged.profdata"
    profiles = sorted((build / "profiles").glob("*.profraw"))
    subprocess.run(["llvm-profdata", "merge", "--sparse", "-o", merged, *profiles], check=True)
    return merged


def llvm_cov(build: Path, *arguments: str) -> bytes:
    """The unit tests link the same objects as these programs, so their counts are in it too."""
    modules = [f"--object={module}" for module in sorted(build.glob("silt-*.so"))]
    line = ["llvm-cov", *arguments, str(build / "silt"), *modules]
    return subprocess.run(line, check=True, stdout=subprocess.PIPE).stdout


def tally_folders(export: bytes) -> dict[str, dict[str, Tally]]:
    folders: dict[str, dict[str, Tally]] = defaultdict(lambda: defaultdict(Tally))
    for file in json.loads(export)["data"][0]["files"]:
        # ccache hands the compiler relative paths, which leaves ".." in these.
        path = Path(os.path.relpath(Path(file["filename"]).resolve(), ROOT))
        if path.parts[0] not in (LIBRARY, COMMAND):
            continue
        for folder in str(path.parent), path.parts[0]:
            for measure in "lines", "branches":
                folders[folder][measure].add(file["summary"][measure])
    return folders


def print_table(folders: dict[str, dict[str, Tally]]) -> None:
    print(f"{'folder':<20}{'lines':>8}{'run':>8}{'branches taken':>16}")
    for name, tallies in sorted(folders.items()):
        lines, branches = tallies["lines"], tallies["branches"]
        print(f"{name:<20}{lines.count:>8}{lines.percent:>7.1f}%{branches.percent:>15.1f}%")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder of the coverage preset")
    build = parser.parse_args().build
    profile = f"--instr-profile={merge_profiles(build)}"
    llvm_cov(build, "show", profile, "--format=html", f"--output-dir={build / 'html'}")
    folders = tally_folders(llvm_cov(build, "export", profile, "--summary-only"))
    print_table(folders)
    percent = folders[LIBRARY]["lines"].percent
    print(f"\nThe tests ran {percent:.1f}% of the library's lines; {LEAST_PERCENT}% is required.")
    print(f"Line by line: {build / 'html' / 'index.html'}")
    return 0 if percent >= LEAST_PERCENT else 1


if __name__ == "__main__":
    sys.exit(main())
