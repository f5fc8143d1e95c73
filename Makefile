# Each target installs what it needs. All output goes under build/.
.PHONY: demo test bench sweep lint format sanitize configure

VENV := $(CURDIR)/build/venv
PYTHON := $(VENV)/bin/python
PIP := $(PYTHON) -m pip install --quiet
BUILD := build/main
LIBRARY_PACKAGES := g++ cmake ninja-build libxsimd-dev
DEVELOP_PACKAGES := libgtest-dev liblapacke-dev libopenblas-dev libblas-test libeigen3-dev python3-dev
SOURCES = $(shell git ls-files '*.c' '*.h' '*.cpp' '*.hpp')

# Without a CUDA toolkit, NVRTC comes from NVIDIA's wheel. CUDA 12's suits every supported driver.
HAS_NVRTC := $(wildcard /usr/local/cuda/lib64/libnvrtc.so.1[23])$(shell /sbin/ldconfig -p | grep 'libnvrtc.so.1[23]')
HAS_DRIVER := $(shell /sbin/ldconfig -p | grep libcuda.so.1)
ifeq ($(HAS_NVRTC)$(SHOAL_NVRTC),)
NVRTC := $(CURDIR)/build/nvrtc/nvidia/cuda_nvrtc/lib/libnvrtc.so.12
export SHOAL_NVRTC := $(NVRTC)
$(NVRTC): | $(PYTHON)
	$(PIP) --target build/nvrtc nvidia-cuda-nvrtc-cu12
endif

demo: $(if $(HAS_DRIVER),$(NVRTC))
	scripts/install-packages $(LIBRARY_PACKAGES)
	cmake -S . -B $(BUILD) -G Ninja -DSHOAL_EXAMPLES=ON --log-level=WARNING
	cmake --build $(BUILD) --target demo
	$(BUILD)/examples/demo

test: configure
	cmake --build $(BUILD)
	ctest --test-dir $(BUILD) --output-on-failure -j $$(nproc)
	PYTHONPATH=$(CURDIR)/$(BUILD)/python $(PYTHON) -m pytest -q

# Writes the main tables in docs/benchmarks and the README's chart.
# The GPU's tables need a GPU and the CUDA toolkit.
TIMED := svd eigh polar det solve inv cholesky lstsq qr
bench: configure
	cmake --build $(BUILD) --target shoal_bench shoal_tune
	for name in $(TIMED) blas; do \
	  SHOAL_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BUILD)/bench/shoal_bench $$name cpu > docs/benchmarks/$$name-cpu.md || exit; \
	  $(if $(HAS_DRIVER),SHOAL_CACHE_DIR= CUDA_CACHE_DISABLE=1 $(BUILD)/bench/shoal_bench $$name gpu > docs/benchmarks/$$name-gpu.md || exit;) \
	done
	$(PIP) matplotlib
	$(PYTHON) bench/chart.py --columns 2 docs/benchmarks/speed.png \
	  $(foreach name,$(TIMED),docs/benchmarks/$(name)-gpu.md docs/benchmarks/$(name)-cpu.md)

# Times every size from 1 to 160 on a GPU, or with SWEPT=cpu. On a GPU it compiles some 4000 kernels.
SWEPT := gpu
SWEEP := docs/benchmarks/sweep-$(SWEPT)
sweep: configure
	cmake --build $(BUILD) --target shoal_bench
	$(PIP) matplotlib
	$(PYTHON) bench/sweep.py $(BUILD)/bench/shoal_bench $(SWEPT) $(BUILD)/sweep.csv
	$(PYTHON) bench/sweep_chart.py $(BUILD)/sweep.csv $(SWEEP).png > $(SWEEP).md

lint: configure
	scripts/install-packages git clang-format clang-tidy libomp-dev
	$(PIP) 'ruff==0.17.*' 'mypy==2.5.*'
	clang-format --dry-run --Werror $(SOURCES)
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(PYTHON) scripts/tidy.py $(BUILD)

format:
	clang-format -i $(SOURCES)
	$(VENV)/bin/ruff format

# Needs a GPU and the CUDA toolkit.
sanitize: configure
	cmake --build $(BUILD) --target shoal_tests
	for tool in memcheck racecheck; do \
	  compute-sanitizer --tool $$tool --error-exitcode 1 $(BUILD)/tests/shoal_tests --gtest_filter='Route*gpu:SquareRoutes*gpu:*RectangularRoutes*gpu*:*BlasRoutes*gpu*' || exit; \
	done

configure: $(NVRTC) | $(PYTHON)
	scripts/install-packages $(LIBRARY_PACKAGES) $(DEVELOP_PACKAGES)
	$(PIP) numpy nanobind pytest hypothesis
	cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING -DPython_EXECUTABLE=$(PYTHON) \
	  -DSHOAL_EXAMPLES=ON -DSHOAL_TESTS=ON -DSHOAL_BENCHMARKS=ON -DSHOAL_PYTHON=ON

$(PYTHON):
	scripts/install-packages python3-venv
	python3 -m venv $(VENV)
