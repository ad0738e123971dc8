#!/usr/bin/env bash
# Installs each wheel of dist/ with no compiler, runs the demo, a report and an export, and requires
# the same clusters of both. Usage: try_wheels.sh PYTHON
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"$1" -m venv env
env/bin/pip install --quiet --only-binary=:all: "$root"/dist/*manylinux*.whl
windows=("$root/scripts/windows_python.sh" "$root/build/windows")
rm -rf "$root/build/windows/python/Lib/site-packages/"*
# pip reads markers as if for this machine, so what only Windows needs is named.
env/bin/pip install --quiet --target "$root/build/windows/python/Lib/site-packages" --no-compile \
  --platform win_amd64 --python-version "$(<"$root/.python-version")" --only-binary=:all: \
  "$root"/dist/*win_amd64.whl colorama

try() {
  local name=$1
  shift
  "$@" -m pywordseg --version | grep 'with OpenMP'
  "$@" -c "from pywordseg import _core; print(_core.instruction_sets())"
  "$@" -m pywordseg run --out "$name" >/dev/null
  "$@" -m pywordseg report "$name"
  "$@" -m pywordseg export "$name" --format eaf
}
try linux env/bin/python
try windows "${windows[@]}"
cmp linux/clusters.csv windows/clusters.csv

# The manual's commands, to the letter.
env/bin/pip install --quiet --only-binary=:all: hypothesis matplotlib pytest
env/bin/pytest --quiet -p no:cacheprovider -m slow "$root/tests/test_docs.py"
