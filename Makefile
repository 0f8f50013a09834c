# Shortcuts over the presets in CMakePresets.json. Each installs the Debian or Ubuntu packages that it lacks.

JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
# The preset that `test`, `lint` and `bundle` use.
PRESET ?= default
BUILD = $(if $(filter default,$(PRESET)),build,build/$(PRESET))
HAS_GPU = $(wildcard /dev/nvidiactl /dev/dxg)

# usage: $(call build,PRESET,MORE_CMAKE_FLAGS)
build = cmake --preset $(1) $(2) $(CMAKE_FLAGS) && cmake --build --preset $(1) --parallel $(JOBS)
build_and_test = $(call build,$(1)) && ctest --preset $(1) --parallel $(JOBS)

.PHONY: demo test test-wheel sanitize package wheel bundle lint format test-packages clean

# With no GPU it leaves out the kernels, which are most of the build.
demo:
	scripts/install-packages demo
	$(call build,demo,$(if $(HAS_GPU),-UHEDDLE_CUDA,-DHEDDLE_CUDA=OFF))
	scripts/demo build/demo/bin/heddle

test: test-packages
	$(call build_and_test,$(PRESET))

test-wheel:
	scripts/install-packages demo wheel
	tests/python/run

sanitize:
	scripts/install-packages build sanitize
	$(call build_and_test,address)
	$(call build_and_test,thread)

package:
	scripts/install-packages build package
	$(call build,package)

wheel:
	scripts/wheel

bundle: test-packages
	$(call build,$(PRESET))
	scripts/bundle $(BUILD)

lint:
	scripts/install-packages build lint
	cmake --preset $(PRESET) $(CMAKE_FLAGS)
	cmake --build $(BUILD) --target heddle_generate
	scripts/lint $(BUILD)

format:
	scripts/install-packages lint
	scripts/lint --format

test-packages:
	scripts/install-packages build
	scripts/install-packages test || echo "Going on, so the tests that need clang, MPI or Netlib's testers may be left out."

clean:
	rm -rf build
