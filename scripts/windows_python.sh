#!/usr/bin/env bash
# Runs Python for Windows under Wine. Usage: windows_python.sh ENVIRONMENT [ARGUMENT...]
# The environment, a folder, is made on first use. It needs wine, MinGW and micromamba.
set -euo pipefail
home=$(realpath -m "$1")
shift
export WINEPREFIX=$home/wine WINEDEBUG=-all
# NumPy needs functions that Wine's own C runtime lacks. Mono and Gecko would open dialogs.
export WINEDLLOVERRIDES="ucrtbase=n;mscoree=;mshtml="

if [ ! -e "$home/ready" ]; then
  micromamba create --quiet --yes --prefix "$home/python" --platform win-64 -c conda-forge \
    "python=$(<"$(dirname "$0")/../.python-version")"
  # Wine 8 crashes in these two, and Python's library does without either.
  rm "$home/python/DLLs/_wmi.pyd"
  echo "import _winapi; del _winapi.CopyFile2" >"$home/python/Lib/sitecustomize.py"
  WINEDLLOVERRIDES="mscoree=;mshtml=" wine winecfg -v win10 </dev/null >/dev/null 2>&1
  # Wheels that are written in Rust ask for a function that Wine 8 lacks.
  x86_64-w64-mingw32-gcc-posix -shared -x c - -ladvapi32 \
    -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" <<'C'
unsigned char SystemFunction036(void *, unsigned long);
__declspec(dllexport) int ProcessPrng(void *to, unsigned long long size) {
  return SystemFunction036(to, (unsigned long)size);
}
C
  touch "$home/ready"
fi

# Python does not start under Wine unless its standard streams are pipes.
true | wine "$home/python/python.exe" "$@" 2>&1 | cat
