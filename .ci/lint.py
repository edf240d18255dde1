"""Runs clang-format, ruff, mypy, tsc and clang-tidy on the changed files, or on all files.

`./build.sh check` installs these tools, writes the compilation database and runs this script.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from pathlib import Path

SOURCE_DIRECTORY = Path(__file__).resolve().parents[1]
JOB_COUNT = len(os.sched_getaffinity(0))
# In these patterns `*` also matches `/`.
CPP_SOURCES = ("*.c", "*.cpp")
CPP_FILES = (*CPP_SOURCES, "*.h", "*.hpp")
PYTHON_FILES = ("*.py", "*.pyi")
FROZEN_FILES = ("tests/frozen/abi_1/*", "tests/frozen/plugin.c")
WINDOWS_FILES = ("framework/*/windows/*",)
REPORT_PAGE = "framework/report/page"


def list_git_files(subcommand: str, *arguments: str) -> list[str]:
    output = subprocess.check_output(["git", subcommand, "-z", *arguments], text=True)
    return [path for path in output.split("\0") if os.path.isfile(path)]


def list_changed_files(base: str) -> list[str]:
    """Lists the files that differ from the merge base of `base` and HEAD, and untracked files."""
    merge_base = subprocess.run(["git", "merge-base", base, "HEAD"], capture_output=True, text=True)
    if merge_base.returncode != 0:
        sys.exit(f"BASE '{base}' has no merge base with HEAD. {merge_base.stderr.strip()}")
    modified = list_git_files("diff", "--name-only", merge_base.stdout.strip(), "--")
    return sorted(modified + list_git_files("ls-files", "--others", "--exclude-standard"))


def filter_files(
    paths: list[str], include: tuple[str, ...], exclude: tuple[str, ...] = ()
) -> list[str]:
    return [
        path
        for path in paths
        if any(fnmatch(path, pattern) for pattern in include)
        and not any(fnmatch(path, pattern) for pattern in exclude)
    ]


def scan_dependencies(build_directory: str) -> dict[str, set[str]]:
    """Maps each translation unit in the compilation database to the files that it reads."""
    database = f"--compilation-database={build_directory}/compile_commands.json"
    command = ["clang-scan-deps-22", database, "--format=experimental-full"]
    scan = subprocess.run(command, stdout=subprocess.PIPE)
    if scan.returncode != 0:
        sys.exit(f"clang-scan-deps exited with status {scan.returncode}")
    return {
        os.path.relpath(entry["input-file"]): set(map(os.path.relpath, entry["file-deps"]))
        for unit in json.loads(scan.stdout)["translation-units"]
        for entry in unit["commands"]
    }


def select_translation_units(paths: list[str], build_directory: str) -> list[str]:
    """Selects translation units that together contain every file in `paths`, largest first.

    A source in a unity build is checked in its unity unit. A header that no selected unit includes
    adds the unit with the fewest dependencies among those that include it.
    """
    if not paths:
        return []
    dependencies = scan_dependencies(build_directory)
    sources = filter_files(paths, CPP_SOURCES)
    selected = {unit for unit, files in dependencies.items() if not files.isdisjoint(sources)}
    for path in paths:
        units = [unit for unit, files in dependencies.items() if path in files]
        if not units and path in sources:
            selected.add(path)  # clang-tidy infers its options from a similar path in the database.
        elif units and selected.isdisjoint(units):
            selected.add(min(units, key=lambda unit: (len(dependencies[unit]), unit)))
    return sorted(selected, key=lambda unit: (-len(dependencies.get(unit, ())), unit))


def plan_checks(
    paths: list[str], all_paths: list[str], build_directory: str
) -> dict[str, list[str]]:
    """Maps the name of each check that applies to `paths` to its command."""
    checks = {}
    if cpp_files := filter_files(paths, CPP_FILES, FROZEN_FILES):
        checks["clang-format"] = ["clang-format-22", "--dry-run", "--Werror", *cpp_files]
    # A change can break the types in another module, so these tools read all of their files.
    if filter_files(paths, (*PYTHON_FILES, "*.toml")):
        checks["ruff check"] = ["ruff", "check"]
        checks["ruff format"] = ["ruff", "format", "--check"]
        modules = filter_files(all_paths, ("*.py",), ("tests/python/*",))
        checks["mypy"] = ["mypy", "--disallow-untyped-defs", "--ignore-missing-imports", *modules]
    if filter_files(paths, (f"{REPORT_PAGE}/*",)):
        tsc = ["npx", "--yes", "--package", "typescript@7", "tsc"]
        checks["tsc"] = [*tsc, "-p", f"{REPORT_PAGE}/jsconfig.json"]
    tidy_files = filter_files(paths, CPP_FILES, WINDOWS_FILES)
    for unit in select_translation_units(tidy_files, build_directory):
        # The C plugins show the ABI to authors whose compilers may predate C23's nullptr.
        options = ["--checks=-modernize-use-nullptr"] if unit.endswith(".c") else []
        command = ["clang-tidy-22", "-p", build_directory, "--quiet", *options, unit]
        checks[f"clang-tidy {unit}"] = command
    return checks


def run_check(name: str, command: list[str]) -> bool:
    """Runs `command` and returns whether it passed. Prints its output only if it failed."""
    start_time = time.monotonic()
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    passed = result.returncode == 0
    output = "" if passed else re.sub(r"(?m)^\d+ warnings? generated\.\n", "", result.stdout)
    seconds = time.monotonic() - start_time
    print(
        f"{'ok' if passed else 'FAILED':6} {seconds:3.0f} s  {name}\n{output}", end="", flush=True
    )
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build-directory", required=True, help="has compile_commands.json")
    parser.add_argument("--all", action="store_true", help="check all files")
    parser.add_argument("base", nargs="?", default="main", help="the revision to compare with")
    arguments = parser.parse_args()
    build_directory = os.path.abspath(arguments.build_directory)
    os.chdir(SOURCE_DIRECTORY)

    all_paths = list_git_files("ls-files", "--cached", "--others", "--exclude-standard")
    paths = all_paths if arguments.all else list_changed_files(arguments.base)
    checks = plan_checks(paths, all_paths, build_directory)
    with ThreadPoolExecutor(JOB_COUNT) as executor:
        failure_count = list(executor.map(run_check, checks, checks.values())).count(False)
    print(f"{len(paths)} files, {len(checks)} checks, {failure_count} failed")
    return 1 if failure_count else 0


if __name__ == "__main__":
    sys.exit(main())
