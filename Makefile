# Each target first installs the Debian packages that it lacks. CMakeLists.txt describes the build itself.

BUILD_PACKAGES := g++ cmake ninja-build pkg-config libxbyak-dev libvixl-dev libzydis-dev libtbb-dev spirv-headers spirv-tools \
                  glslang-dev glslang-tools libcli11-dev libfmt-dev libpng-dev libvulkan-dev python3 \
                  opencl-c-headers libclang-15-dev llvm-15-dev libllvmspirvlib-15-dev libxxhash-dev
BENCH_PACKAGES := $(BUILD_PACKAGES) glslc ocl-icd-opencl-dev python3-numpy libhalide14-0-dev
TEST_PACKAGES  := $(BENCH_PACKAGES) libgtest-dev libvkfft-dev vulkan-tools vulkan-validationlayers python3-png clinfo \
                  mesa-vulkan-drivers
CLIENT_PACKAGES := clinfo piglit python3-pyopencl python-pyopencl-doc python3-pytest python3-mako python3-scipy \
                   clblast-tests ffmpeg clpeak pocl-opencl-icd mesa-vulkan-drivers python3-pip
NCNN := ncnn==1.0.20261020
CPACK_PACKAGES := dpkg-dev file
MPI_PACKAGES   := libopenmpi-dev openmpi-bin
LINT_PACKAGES  := $(TEST_PACKAGES) clang-format-22 clang-tidy-22 flake8 mypy
BOCHS_PACKAGES := bochs bochs-term bochsbios vgabios busybox-static cpio genisoimage isolinux syslinux-common
CROSS_PACKAGES := g++-aarch64-linux-gnu qemu-user mmdebstrap
ARM64_PACKAGES := libstdc++6 vulkan-validationlayers spirv-headers spirv-tools glslang-tools opencl-c-headers \
                  $(filter-out libxbyak-dev libhalide%,$(filter %-dev,$(TEST_PACKAGES)))

JOBS ?= $(shell nproc)
SANITIZERS := address,undefined
READER_SANITIZERS := $(SANITIZERS),fuzzer-no-link
PYTHON := /usr/bin/python3
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

# $(call install,PACKAGES). Without dpkg, finding the libraries is left to CMake.
installed = $(shell dpkg-query -W -f '$${db:Status-Status}:$${Package} ' $(1) 2>/dev/null)
missing = $(if $(shell command -v dpkg-query),$(filter-out $(subst installed:,,$(call installed,$(1))),$(1)))
install = $(if $(call missing,$(1)),$(SUDO) apt-get update -qq && \
    $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $(call missing,$(1)))

# $(call configure,FOLDER,OPTIONS). An existing tree keeps its generator and its other options.
FIRST_OPTIONS = -G Ninja -DHEDDLE_TESTS=OFF $(if $(shell command -v ccache),-DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
configure = cmake -S . -B $(1) --log-level=WARNING $(if $(wildcard $(1)/CMakeCache.txt),,$(FIRST_OPTIONS)) $(2)

.PHONY: all demo packages test-packages test test-threads test-memory test-clients test-avx512 test-arm64 \
        estimates lint bench fuzz fuzz-readers development-tree clean
.NOTPARALLEL:

# A fallback would hide a failing pass.
test test-threads test-memory test-clients test-avx512 test-arm64 bench: export HEDDLE_FALLBACK := off

all:
	$(call install,$(BUILD_PACKAGES))
	$(call configure,build)
	cmake --build build -j $(JOBS)

demo: all
	build/bin/heddle render examples/demo.frag --size 1280x720 --timing --out build/demo.png
	@echo "The picture is build/demo.png"

packages: all
	$(call install,$(CPACK_PACKAGES))
	cpack --config build/CPackConfig.cmake

test-packages: development-tree packages
	$(call install,$(MPI_PACKAGES) git)
	$(PYTHON) -B tests/package/packages.py $(ARGS)

development-tree:
	$(call install,$(TEST_PACKAGES))
	$(call configure,build,-DHEDDLE_TESTS=ON -DHEDDLE_BENCH=ON)
	cmake --build build -j $(JOBS)

test: development-tree
	ctest --test-dir build -j $(JOBS) --output-on-failure
	$(call configure,build/sanitize,-DHEDDLE_TESTS=ON -DHEDDLE_SANITIZE=$(SANITIZERS))
	cmake --build build/sanitize -j $(JOBS) --target random_test
	build/sanitize/bin/random_test --gtest_brief=1

THREAD_SETTINGS := HEDDLE_DEBUG=specialise=auto HEDDLE_DEBUG=specialise=always HEDDLE_CHECK=fail HEDDLE_TARGET=interpreter
test-threads:
	$(call install,$(TEST_PACKAGES))
	$(call configure,build/threads,-DHEDDLE_TESTS=ON -DHEDDLE_SANITIZE=thread)
	cmake --build build/threads -j $(JOBS) --target stress_test opencl_test vulkan_test
	for setting in $(THREAD_SETTINGS); do \
	    env HEDDLE_THREADS=4 $$setting build/threads/bin/stress_test --gtest_brief=1 '--gtest_filter=*Threads*' || exit; done
	GTEST_FILTER='*Events.*' ctest --test-dir build/threads --output-on-failure -R '^(opencl|vulkan)$$'

test-memory: development-tree
	HEDDLE_TEST_CYCLES=100000 build/bin/stress_test '--gtest_filter=*Kernels*:-*_loader'

AVX512_TESTS := $(foreach name,execution math spirv,$(name)_test --gtest_brief=1 +) heddle-fuzz --count 300 --rotate 1
test-avx512: development-tree
	$(call install,$(BOCHS_PACKAGES))
	$(PYTHON) scripts/run_on_avx512.py $(or $(ARGS),$(AVX512_TESTS))

build/arm64/root:
	mkdir -p build/arm64
	mmdebstrap --quiet --variant=extract --architectures=arm64 --include='$(ARM64_PACKAGES)' bookworm $@.new
	mv $@.new $@

test-arm64:
	$(call install,$(TEST_PACKAGES) $(CROSS_PACKAGES))
	$(MAKE) build/arm64/root
	$(call configure,build/arm64,--toolchain $(CURDIR)/scripts/arm64.cmake -DHEDDLE_TESTS=ON)
	cmake --build build/arm64 -j $(JOBS)
	ctest --test-dir build/arm64 -j $(JOBS) --output-on-failure -L portable $(ARGS)

build/python/ncnn:
	$(call install,$(CLIENT_PACKAGES))
	$(PYTHON) -m pip install --quiet --no-deps --target build/python $(NCNN)

test-clients: development-tree build/python/ncnn
	$(call install,$(CLIENT_PACKAGES))
	$(PYTHON) -B tests/clients/clients.py --jobs $(JOBS) $(ARGS)

lint: development-tree
	$(call install,$(LINT_PACKAGES))
	find include src tests bench examples -name '*.cpp' -o -name '*.h' | xargs clang-format-22 --dry-run -Werror
	$(PYTHON) -m flake8 src tests bench scripts
	$(PYTHON) -m mypy src bench scripts tests/clients tests/package
	find src tests bench -name '*.cpp' | xargs -n 1 -P $(JOBS) clang-tidy-22 -p build --quiet
	clang-tidy-22 --quiet examples/*.cpp -- -std=c++20 -Iinclude

bench:
	$(call install,$(BENCH_PACKAGES))
	$(call configure,build,-DHEDDLE_BENCH=ON)
	cmake --build build -j $(JOBS)
	$(PYTHON) bench/bench.py $(ARGS)
	$(if $(ARGS),,build/bin/heddle-bench-library)

estimates:
	$(call install,$(BENCH_PACKAGES) clang-22 llvm-22 binutils-aarch64-linux-gnu)
	$(call configure,build,-DHEDDLE_BENCH=ON)
	cmake --build build -j $(JOBS) --target heddle-trace
	$(PYTHON) -B bench/estimates.py $(ARGS)

fuzz: development-tree
	build/bin/heddle-fuzz $(or $(ARGS),--count 100000)

fuzz-readers: development-tree
	$(call install,clang-22 libclang-rt-22-dev)
	CC=clang-22 CXX=clang++-22 $(call configure,build/readers,-DHEDDLE_TESTS=ON -DHEDDLE_SANITIZE=$(READER_SANITIZERS))
	cmake --build build/readers -j $(JOBS) --target heddle-fuzz-reader
	$(PYTHON) -B scripts/fuzz_readers.py $(ARGS)

clean:
	rm -rf build
