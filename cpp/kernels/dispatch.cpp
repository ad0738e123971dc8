#include <cstdlib>
#include <stdexcept>

#include "kernels/kernels.hpp"

#ifdef _WIN32
#include <windows.h>
#endif

namespace pywordseg {

extern const Kernels kernels_baseline, kernels_avx2, kernels_avx512, kernels_neon, kernels_wide;

const std::vector<const Kernels*>& available_kernels() {
  static const auto available = [] {
    std::vector<const Kernels*> sets;
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw")) {
      sets.push_back(&kernels_avx512);
    }
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi2")) {
      sets.push_back(&kernels_avx2);
    }
#endif
#if defined(__aarch64__)
    sets.push_back(&kernels_neon);
#else
    sets.push_back(&kernels_baseline);
#endif
#ifdef PYWORDSEG_HAS_WIDE
    sets.push_back(&kernels_wide);
#endif
    return sets;
  }();
  return available;
}

static std::string forced_name() {
#ifdef _WIN32
  // MinGW's C runtime is not Python's, and keeps a copy of the environment that goes stale.
  char name[32] = "";
  GetEnvironmentVariableA("PYWORDSEG_SIMD", name, sizeof name);
#else
  const char* const name = std::getenv("PYWORDSEG_SIMD");
  if (!name) return "";
#endif
  return name;
}

const Kernels& select_kernels(std::string name) {
  if (name.empty()) name = forced_name();
  std::string choices;
  for (const Kernels* kernels : available_kernels()) {
    if (name.empty() || name == kernels->name) return *kernels;
    choices += (choices.empty() ? "" : ", ") + std::string(kernels->name);
  }
  throw std::invalid_argument("PYWORDSEG_SIMD asks for '" + name +
                              "', but this processor runs: " + choices);
}

}  // namespace pywordseg
