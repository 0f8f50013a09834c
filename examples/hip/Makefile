# Nothing here names heddle: make ROCM_PATH=PREFIX/lib/heddle/rocm
ROCM_PATH ?= /opt/rocm
HIPCXX ?= $(ROCM_PATH)/bin/hipcc
LDLIBS := -L$(ROCM_PATH)/lib -lhipblas -lrocsolver -lrocblas

all: stencil hermitian

stencil.o: stencil.hip
	$(HIPCXX) -std=c++17 -Wall -Wextra --offload-arch=gfx90a -MMD -c $< -o $@

stencil: stencil.o
	$(HIPCXX) $< $(LDLIBS) -o $@

hermitian: hermitian.cpp
	$(CXX) -std=c++11 -Wall -Wextra -D__HIP_PLATFORM_AMD__ -isystem $(ROCM_PATH)/include $< $(LDLIBS) -lamdhip64 \
	  -Wl,-rpath,$(ROCM_PATH)/lib -o $@
