#!/usr/bin/env bash
# Puts a manylinux wheel and a Windows wheel in dist/, for the Python of .python-version.
# Usage: build_wheels.sh PYTHON
set -euo pipefail
cd "$(dirname "$0")/.."
python=$1 work=$PWD/build/wheels version=$(tr -d . <.python-version)
rm -rf "$work/raw" dist/pywordseg_speech-*.whl
[ -x "$work/tools/bin/auditwheel" ] || {
  "$python" -m venv "$work/tools"
  "$work/tools/bin/pip" install --quiet auditwheel patchelf wheel
}
PATH=$work/tools/bin:$PATH
build() { pip wheel --quiet --no-deps --wheel-dir "$work/raw" . "$@"; }

# An old glibc's headers let the wheel run on distributions from 2018 on.
[ -d "$work/gcc" ] ||
  micromamba create --quiet --yes --prefix "$work/gcc" -c conda-forge gxx_linux-64=13 sysroot_linux-64=2.28
CXX=$work/gcc/bin/x86_64-conda-linux-gnu-g++ LDFLAGS="-static-libstdc++ -static-libgcc" build
LD_LIBRARY_PATH=$work/gcc/lib auditwheel repair --plat manylinux_2_28_x86_64 --only-plat \
  --wheel-dir dist "$work"/raw/*.whl 2>/dev/null
rm "$work"/raw/*.whl

scripts/windows_python.sh build/windows --version >/dev/null
windows=$PWD/build/windows/python
CXX=x86_64-w64-mingw32-g++-posix build \
  -Ccmake.define.CMAKE_SYSTEM_NAME=Windows -Ccmake.define.CMAKE_SYSTEM_PROCESSOR=AMD64 \
  -Ccmake.define.Python_INCLUDE_DIR="$windows/include" \
  -Ccmake.define.Python_LIBRARY="$windows/libs/python$version.lib" \
  -Ccmake.define.PYBIND11_USE_CROSSCOMPILING=ON -Ccmake.define.PYTHON_MODULE_EXTENSION=.pyd
wheel tags --remove --python-tag "cp$version" --abi-tag "cp$version" --platform-tag win_amd64 \
  "$work"/raw/*.whl
mv "$work"/raw/*.whl dist/
ls dist/*.whl
