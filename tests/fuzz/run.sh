#!/usr/bin/env bash
# Usage: run.sh SECONDS. Runs each fuzz target of the `fuzz` preset for SECONDS.
set -euo pipefail
cd "$(dirname "$0")/../.."
seconds=$1

# With a low memory limit, large inputs are rejected quickly.
export RLHOST_MEMORY_LIMIT=50MB UBSAN_OPTIONS=print_stacktrace=1

# run_fuzzer TARGET MAX_INPUT_BYTES [SEED_DIRECTORY...]
run_fuzzer() {
  mkdir -p "build-fuzz/corpus/$1" build-fuzz/found
  "build-fuzz/tests/fuzz_$1" -max_total_time="$seconds" -max_len="$2" -len_control=0 -timeout=60 \
    -entropic_scale_per_exec_time=1 \
    -dict="tests/fuzz/$1.dict" -artifact_prefix="build-fuzz/found/$1-" -print_funcs=0 -print_final_stats=1 \
    "build-fuzz/corpus/$1" "tests/fuzz/corpus/$1" "${@:3}"
}

run_fuzzer manifest 2048 manifests
run_fuzzer model 1024
run_fuzzer results 4096
