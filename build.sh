#!/usr/bin/env bash
# Builds rlhost with GCC 16 and CMake 4.4, after installing any Debian packages that are missing.
set -euo pipefail
cd "$(dirname "$0")"

usage() {
  cat <<'USAGE'
Usage: ./build.sh [demo | test | check [BASE | --all] | stress [COUNT] | package | windows | python |
                   wheel | benchmark [NAME] | fuzz [SECONDS]] [-DCMAKE_OPTION=VALUE ...]

  (nothing)   builds build/bin/rlhost
  demo        also runs SARSA against Q-learning on the cliff
  test        also builds and runs the tests
  check       lints the files that differ from the revision BASE, main by default, or all files
  stress      checks the planners on COUNT structured models, 20000 by default
  package     also packs a relocatable archive into build/
  windows     also cross-compiles an archive into build-windows/, and checks it under Wine
  python      also builds the Python module, and runs its tests
  wheel       builds the Python wheel into dist/, and tests it in a clean environment
  benchmark   also runs the benchmarks, or one of learning, planning, growth, loading, studies and python
  fuzz        fuzzes the manifest, model and result readers, each for 600 seconds by default
USAGE
}

install_debian_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu, so install the equivalents of: $*" >&2
    return
  fi
  local package missing=() sudo_command=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing missing packages: ${missing[*]}" >&2
  ((EUID == 0)) || sudo_command=(sudo)
  "${sudo_command[@]}" apt-get update -qq
  "${sudo_command[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# install_conda_environment NAME PROGRAM PACKAGE...
# Installs the packages from conda-forge into build/NAME, unless it already has bin/PROGRAM.
install_conda_environment() {
  local prefix=$PWD/build/$1 program=$2
  shift 2
  [[ ! -x $prefix/bin/$program ]] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "micromamba is not on PATH; it is needed to install into $prefix: $*" >&2
    return 1
  fi
  echo "Installing packages from conda-forge into $prefix" >&2
  micromamba create -y -q -p "$prefix" -c conda-forge "$@" >&2
}

# find_python NAME PACKAGE...
# Prints the path of $PYTHON if that is set, or else of the Python in the environment build/NAME.
find_python() {
  if [[ -z ${PYTHON:-} ]] && ! install_conda_environment "$1" python python=3.12 "${@:2}"; then
    echo "Alternatively, set PYTHON to an interpreter that has: ${*:2}" >&2
    exit 1
  fi
  command -v "${PYTHON:-$PWD/build/$1/bin/python}"
}

run_benchmarks() {
  local group script
  while read -r group script; do
    [[ $1 == all || $1 == "$group" ]] || continue
    printf '\n%s\n\n' "$script"
    PYTHONPATH=$PWD/build/python "$python" "tests/benchmarks/$script" </dev/null
  done <<'SCRIPTS'
learning learning/run.py
planning planning/compare.py
planning planning/memory.py
growth learning/survey.py
growth planning/scaling.py
growth planning/structured.py
loading model_loading.py
studies studies/overheads.py
python planning/from_python.py
python gymnasium_steps.py
SCRIPTS
}

build_wheel() {
  rm -f dist/rlhost-*.whl
  "$python" -m pip wheel --no-build-isolation --no-deps --wheel-dir dist -Cbuild-dir=build-wheel \
    "${@/#/-Ccmake.args=}" .
  tests/python/wheel.sh dist/rlhost-*.whl
}

# The linters have their own build directory, so that their compilation database covers all targets
# and does not change the options of the main build. Clang parses the sources with GCC's libstdc++.
run_linters() {
  local gcc_directory
  gcc_directory=$(dirname "$(g++ -print-libgcc-file-name)")
  cmake --preset release -B build/lint --log-level=WARNING -DRLHOST_BUILD_TESTS=ON \
    -DRLHOST_BUILD_BENCHMARKS=ON -DRLHOST_BUILD_PYTHON=ON "-DPython_EXECUTABLE=$python" \
    -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 -DRLHOST_UNITY_PLUGINS=OFF \
    "-DCMAKE_CXX_FLAGS=--gcc-install-dir=$gcc_directory" \
    -DCMAKE_COMPILE_WARNING_AS_ERROR=ON -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON "$@" >/dev/null
  PATH=$(dirname "$python"):$PATH "$python" .ci/lint.py --build-directory build/lint "$base"
}

test_windows_archive() {
  cmake --preset windows --log-level=WARNING "$@" >/dev/null
  cmake --build --preset windows --target package
  python3 tests/windows/under_wine.py
}

goal=build benchmark=all fuzz_seconds=600 case_count=20000 base=main
[[ $# == 0 || $1 == -D* ]] || { goal=$1 && shift; }
[[ $goal != benchmark || $# == 0 || $1 == -D* ]] || { benchmark=$1 && shift; }
[[ $goal != check || $# == 0 || $1 == -D* ]] || { base=$1 && shift; }
[[ $goal != fuzz || ! ${1:-} =~ ^[1-9][0-9]*$ ]] || { fuzz_seconds=$1 && shift; }
[[ $goal != stress || ! ${1:-} =~ ^[1-9][0-9]*$ ]] || { case_count=$1 && shift; }

packages=(ninja-build libboost-dev libcli11-dev libeigen3-dev libhwy-dev libspdlog-dev
  libxxhash-dev nlohmann-json3-dev python3-plotly)
python_packages=(pybind11 scikit-build-core pip pytest mypy ruff numpy scipy pandas gymnasium)
options=()
preset=release
targets=(rlhost rlhost_plugins)
case $goal/$benchmark in
  build/all | demo/all | package/all) ;;
  windows/all)
    packages+=(wine wine64)
    install_conda_environment mingw x86_64-w64-mingw32-g++ 'gxx_win-64>=15.2'
    ;;
  test/all)
    packages+=(libgmock-dev librapidcheck-dev libopenmpi-dev openmpi-bin procps chromium clang-22
      libc++-22-dev libc++abi-22-dev python3-jsonschema)
    options=(-DRLHOST_BUILD_TESTS=ON)
    targets=(all)
    ;;
  check/all)
    packages+=(libgmock-dev librapidcheck-dev libopenmpi-dev clang-22 clang-format-22 clang-tidy-22
      clang-tools-22)
    python=$(find_python python-tools "${python_packages[@]}")
    ;;
  stress/all)
    packages+=(libgmock-dev librapidcheck-dev)
    options=(-DRLHOST_BUILD_TESTS=ON)
    targets=(planner_stress)
    ;;
  python/all | wheel/all)
    packages+=(libgmock-dev librapidcheck-dev)
    python=$(find_python python-tools "${python_packages[@]}")
    options=(-DRLHOST_BUILD_TESTS=ON -DRLHOST_BUILD_PYTHON=ON "-DPython_EXECUTABLE=$python")
    targets=(rlhost_python_package rlhost_test_plugins)
    ;;
  benchmark/all | benchmark/learning | benchmark/planning | benchmark/growth | benchmark/loading | \
    benchmark/studies | benchmark/python)
    packages+=(libopenmpi-dev openmpi-bin time)
    python=$(find_python peers numba gymnasium quantecon scipy pybind11)
    options=(-DRLHOST_BUILD_BENCHMARKS=ON)
    targets=(rlhost_benchmarks)
    if [[ $benchmark =~ all|growth|python ]]; then
      options+=(-DRLHOST_BUILD_PYTHON=ON "-DPython_EXECUTABLE=$python")
      targets+=(rlhost_python_package)
    fi
    ;;
  fuzz/all)
    packages+=(clang-22 libclang-rt-22-dev)
    preset=fuzz
    targets=(fuzz_manifest fuzz_model fuzz_results)
    ;;
  -h/* | --help/*) usage && exit 0 ;;
  *) usage >&2 && exit 2 ;;
esac

install_debian_packages "${packages[@]}"
case $goal in
  wheel) build_wheel "$@"; exit ;;
  check) run_linters "$@"; exit ;;
esac
cmake --preset "$preset" --log-level=WARNING "${options[@]}" "$@" >/dev/null
cmake --build --preset "$preset" --target "${targets[@]}"

case $goal in
  build) echo "Built build/bin/rlhost" ;;
  demo) build/bin/rlhost run manifests/cliff/sarsa_and_q_learning.json ;;
  package) (cd build && cpack) ;;
  windows) test_windows_archive "$@" ;;
  test) ctest --preset release --parallel "$(nproc)" ;;
  stress) build/tests/planner_stress build/lib/rlhost/agents_planners.so 0 "$case_count" ;;
  python) "$python" -m pytest -q ;;
  benchmark) run_benchmarks "$benchmark" ;;
  fuzz) tests/fuzz/run.sh "$fuzz_seconds" ;;
esac
