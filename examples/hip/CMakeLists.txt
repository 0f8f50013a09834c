# Nothing here names heddle: put PREFIX/lib/heddle/rocm/bin on PATH, and its parent in CMAKE_PREFIX_PATH.
cmake_minimum_required(VERSION 3.21)
project(hip_examples LANGUAGES CXX)

find_package(hip REQUIRED)
find_package(rocblas REQUIRED)
find_package(hipblas REQUIRED)
find_package(rocsolver REQUIRED)

add_executable(hermitian hermitian.cpp)
target_link_libraries(hermitian PRIVATE roc::hipblas roc::rocsolver hip::host)

enable_language(HIP)
set(CMAKE_HIP_STANDARD 17)
add_executable(stencil stencil.hip)
target_link_libraries(stencil PRIVATE roc::hipblas roc::rocsolver roc::rocblas)
