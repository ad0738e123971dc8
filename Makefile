VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
VENV ?= .venv
EXTRAS ?= test
TORCH ?= torch
BIN := $(VENV)/bin
CPP := $(shell find cpp benchmarks -name '*.cpp' -o -name '*.hpp')
KERNEL_TESTS := tests/test_kernels.py tests/test_park_glass.py::test_subpaths_against_brute_force
PARALLEL := -n auto --maxprocesses 4 --dist loadfile
comma := ,
INSTALLED := $(VENV)/.installed-$(subst $(comma),-,$(EXTRAS))

.PHONY: wheels test-wheels test-windows demo test install lint format bench test-slow test-pretrained test-debug test-plugins test-sanitized test-neon clean

demo: install
	$(BIN)/pywordseg run --out runs/demo --force
	@$(BIN)/pywordseg report runs/demo

test: install
	$(BIN)/pytest $(PARALLEL)

install: $(INSTALLED)

$(INSTALLED): pyproject.toml CMakeLists.txt $(CPP)
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable '.[$(EXTRAS)]'
	touch $@

lint:
	$(MAKE) install EXTRAS=test,lint,pretrained
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/clang-format --dry-run --Werror $(CPP)

format:
	$(MAKE) install EXTRAS=test,lint
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(BIN)/clang-format -i $(CPP)

test-slow: install
	$(BIN)/pytest -m slow -n auto --maxprocesses 4

# This downloads Whisper's encoder.
test-pretrained:
	$(MAKE) install EXTRAS=test,dask,pretrained
	$(BIN)/pytest -m model -n auto --maxprocesses 4

# Without NDEBUG, pybind11 checks that no reference count changes while the GIL is released.
DEBUG := build/debug/bin
test-debug:
	test -x $(DEBUG)/python || $(PYTHON) -m venv build/debug
	$(DEBUG)/pip install --quiet '.[$(EXTRAS)]' -Ccmake.build-type=Debug -Ccmake.define.CMAKE_CXX_FLAGS=-O1
	$(DEBUG)/pytest $(PARALLEL)

# In an environment of its own, which keeps torch out of the main one. It downloads a model.
PLUGINS := build/plugins/bin
test-plugins:
	test -x $(PLUGINS)/python || $(PYTHON) -m venv build/plugins
	$(PLUGINS)/pip install --quiet . plugins/pywordseg-example plugins/pywordseg-ssl $(TORCH) pytest mypy==2.5.0
	$(PLUGINS)/pytest plugins
	$(PLUGINS)/mypy --follow-imports=silent --untyped-calls-exclude=transformers \
	  plugins/pywordseg-example/pywordseg_example plugins/pywordseg-ssl/pywordseg_ssl

# The rest need CMake. `make bench CORPUS=folder` times real speech, and not the demo.
CONFIGURE := cmake -S . -DCMAKE_BUILD_TYPE=Release -DPYWORDSEG_WERROR=ON

bench:
	@$(MAKE) --silent install EXTRAS=test,bench,pretrained
	@$(CONFIGURE) -B build/bench -DPYWORDSEG_BENCHMARKS=ON >/dev/null
	@cmake --build build/bench --parallel >/dev/null
	@$(BIN)/python benchmarks/kernels.py build/bench/kernel_benchmarks $(CORPUS)
	@$(BIN)/python benchmarks/runs.py $(CORPUS)

test-sanitized: install
	$(CONFIGURE) -B build/sanitized -DPYWORDSEG_TESTS=ON -DCMAKE_CXX_FLAGS_RELEASE=-O1 \
	  -DCMAKE_CXX_FLAGS='-g -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS'
	cmake --build build/sanitized --parallel 2
	PYWORDSEG_DRIVERS=build/sanitized/kernel_driver $(BIN)/pytest $(KERNEL_TESTS)

test-neon: install
	$(CONFIGURE) -B build/neon -DPYWORDSEG_TESTS=ON -DCMAKE_SYSTEM_NAME=Linux \
	  -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++
	cmake --build build/neon --parallel 2
	PYWORDSEG_DRIVERS='qemu-aarch64 -L /usr/aarch64-linux-gnu build/neon/kernel_driver' \
	  $(BIN)/pytest $(KERNEL_TESTS)

# These need micromamba, and Debian's wine, wine64 and g++-mingw-w64-x86-64-posix.
wheels:
	scripts/build_wheels.sh $(PYTHON)

test-wheels: wheels
	scripts/try_wheels.sh $(PYTHON)

WINDOWS := scripts/windows_python.sh build/windows
test-windows: test-wheels
	$(PYTHON) -m pip install --quiet --upgrade --no-compile --target build/windows/python/Lib/site-packages \
	  --platform win_amd64 --python-version $(VERSION) --only-binary=:all: $$(ls dist/*win_amd64.whl)'[test,dask]' colorama
	$(WINDOWS) -P -m pytest $(PARALLEL) -m 'not (model or slow or posix or no_wine or browser)'

clean:
	rm -rf build $(VENV)
