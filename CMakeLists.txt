cmake_minimum_required(VERSION 3.20)

string(CONCAT NEEDS_GCC
  "pywordseg needs GCC to build on Windows, since Microsoft's compiler has no vector types. Install a "
  "wheel, or put MinGW-w64's g++ on the PATH (MSYS2 has it) and set CMAKE_GENERATOR=Ninja.")
# Without any compiler, project() would stop with a message about nmake.
if(CMAKE_HOST_WIN32 AND NOT CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  find_program(CMAKE_CXX_COMPILER NAMES g++ clang++)
  if(NOT CMAKE_CXX_COMPILER OR CMAKE_GENERATOR MATCHES "Visual Studio|NMake")
    message(FATAL_ERROR "${NEEDS_GCC}")
  endif()
endif()
project(pywordseg LANGUAGES CXX)

if(MSVC)
  message(FATAL_ERROR "${NEEDS_GCC}")
endif()

option(PYWORDSEG_WERROR "Treat warnings as errors" OFF)
option(PYWORDSEG_TESTS "Build the driver that the kernel tests can run through" OFF)
option(PYWORDSEG_BENCHMARKS "Build the kernel benchmarks (needs Google Benchmark)" OFF)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
include_directories(cpp)
add_compile_options(-Wall -Wextra $<$<BOOL:${PYWORDSEG_WERROR}>:-Werror>)

if(MINGW)
  # MinGW's GCC does not align the stack for AVX. A static module needs no DLL but Python's.
  add_compile_options(-Wa,-muse-unaligned-vector-move)
  add_link_options(-static)
endif()

add_library(core STATIC
  cpp/dtw/fragments.cpp
  cpp/dtw/frames.cpp
  cpp/dtw/growth.cpp
  cpp/dtw/job.cpp
  cpp/dtw/lcma.cpp
  cpp/dtw/quantised.cpp
  cpp/dtw/segmental.cpp
  cpp/edit/edit_model.cpp
  cpp/graph/difference_modularity.cpp
  cpp/graph/lattice.cpp
  cpp/graph/ratio_modularity.cpp
  cpp/kernels/dispatch.cpp
  cpp/signal/filters.cpp)

find_package(OpenMP)
if(OpenMP_CXX_FOUND AND MINGW)
  # CMake would name the import library, whatever -static says.
  target_compile_options(core PUBLIC -fopenmp)
  target_link_options(core PUBLIC -fopenmp)
elseif(OpenMP_CXX_FOUND)
  target_link_libraries(core PUBLIC OpenMP::OpenMP_CXX)
endif()

# add_kernels(name lanes [target]) compiles the kernels for one instruction set.
function(add_kernels name lanes)
  add_library(kernels_${name} OBJECT cpp/kernels/kernels.cpp)
  target_compile_definitions(kernels_${name} PRIVATE PYWORDSEG_SET=${name} PYWORDSEG_LANES=${lanes})
  target_compile_options(kernels_${name} PRIVATE -ffp-contract=fast -fno-math-errno -Wno-psabi)
  if(ARGN)
    target_compile_definitions(kernels_${name} PRIVATE "PYWORDSEG_TARGET=\"${ARGN}\"")
  endif()
  target_sources(core PRIVATE $<TARGET_OBJECTS:kernels_${name}>)
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  add_kernels(neon 4)
else()
  add_kernels(baseline 4)
endif()
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64|AMD64)$")
  add_kernels(avx2 8 "avx2,fma,bmi,bmi2,lzcnt")
  add_kernels(avx512 16 "avx2,fma,bmi,bmi2,lzcnt,avx512f,avx512dq,avx512bw")
endif()

if(SKBUILD)
  set(PYBIND11_FINDPYTHON ON)
  find_package(pybind11 CONFIG REQUIRED)
  pybind11_add_module(_core NO_EXTRAS
    cpp/bindings/dtw.cpp cpp/bindings/edit.cpp cpp/bindings/graph.cpp cpp/bindings/module.cpp
    cpp/bindings/signal.cpp)
  target_link_libraries(_core PRIVATE core)
  install(TARGETS _core DESTINATION pywordseg)
endif()

if(PYWORDSEG_TESTS)
  # AVX-512's sixteen lanes on any processor, so that every machine tests that width.
  add_kernels(wide 16)
  target_compile_definitions(core PRIVATE PYWORDSEG_HAS_WIDE)
  add_executable(kernel_driver cpp/tests/kernel_driver.cpp)
  target_link_libraries(kernel_driver PRIVATE core)
endif()

if(PYWORDSEG_BENCHMARKS)
  find_package(benchmark REQUIRED)
  add_executable(kernel_benchmarks benchmarks/kernels.cpp)
  target_link_libraries(kernel_benchmarks PRIVATE core benchmark::benchmark)
endif()
