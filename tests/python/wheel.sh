#!/usr/bin/env bash
# Installs a wheel into a clean environment outside the checkout, and uses it there.
# usage: wheel.sh WHEEL
set -euo pipefail
wheel=$(realpath "$1")
temporary_directory=$(mktemp -d)
trap 'rm -rf "$temporary_directory"' EXIT
cd "$temporary_directory"
unset PYTHONPATH RLHOST_PLUGIN_PATH

version=$(sed -E 's/.*-cp3([0-9]+)-cp.*/3.\1/' <<<"$wheel")
micromamba create -y -q -p "$temporary_directory/clean" -c conda-forge "python=$version" numpy pip
PATH=$temporary_directory/clean/bin:$PATH
python -m pip install -q --no-index "$wheel"

# The binaries may depend only on the C and C++ runtime libraries.
package=$(python -c 'import rlhost; print(rlhost.__path__[0])')
if find "$package" -name '*.so' -o -path '*/bin/rlhost' | xargs readelf -d | grep NEEDED |
  grep -v -E '\[(libc|libm|libstdc\+\+|libgcc_s|ld-linux[^.]*)\.so'; then
  exit 1
fi

rlhost solve gambler --set start=50 | grep 'optimal start value  0.4'
python - "$package/share/rlhost/manifests/cliff/sarsa_and_q_learning.json" <<'PYTHON'
import sys
import rlhost

results = rlhost.run(sys.argv[1], out="cliff")
assert results.summary["optimal_value"].tolist() == [-13, -13]
assert (results.folder / "report.html").stat().st_size > 100_000
assert abs(rlhost.solve("frozen_lake").start_value - 14 / 17) < 1e-6
PYTHON
rlhost new environment mine >/dev/null
cmake -S mine -B mine/build -G Ninja "-Drlhost_ROOT=$package" >/dev/null
cmake --build mine/build >/dev/null
python -c 'import rlhost; print(rlhost.solve("mine", plugins=["mine/build/mine"]))'
echo "The wheel works in a clean environment"
