// Compiled once per instruction set, with PYWORDSEG_SET, PYWORDSEG_LANES and, beyond the baseline,
// PYWORDSEG_TARGET. The target is a pragma and not a flag so that it covers our code alone: the
// linker must never pick an AVX copy of a standard library function for a processor without AVX.
#include "kernels/kernels.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#ifdef PYWORDSEG_TARGET
#include <immintrin.h>
#endif

#define PRAGMA_TEXT(text) _Pragma(#text)
#define PRAGMA(text) PRAGMA_TEXT(text)
#define JOIN_TEXT(a, b) a##b
#define JOIN(a, b) JOIN_TEXT(a, b)
#define QUOTE_TEXT(text) #text
#define QUOTE(text) QUOTE_TEXT(text)

#if defined(PYWORDSEG_TARGET) && defined(__clang__)
PRAGMA(clang attribute push(__attribute__((target(PYWORDSEG_TARGET))), apply_to = function))
#elif defined(PYWORDSEG_TARGET)
#pragma GCC push_options
PRAGMA(GCC target(PYWORDSEG_TARGET))
#endif

#include "kernels/bands.hpp"
#include "kernels/extension.hpp"
#include "kernels/lanes.hpp"
#include "kernels/screen.hpp"
#include "kernels/subsequence.hpp"

#if defined(PYWORDSEG_TARGET) && defined(__clang__)
#pragma clang attribute pop
#elif defined(PYWORDSEG_TARGET)
#pragma GCC pop_options
#endif

namespace pywordseg {

extern const Kernels JOIN(kernels_, PYWORDSEG_SET) = {
    QUOTE(PYWORDSEG_SET), PYWORDSEG_LANES, distances, sweep_bands,  sweep_lanes, screen_bands,
    screen_ends,          trace_ends,      extend,    align<false>, align<true>,
};

}  // namespace pywordseg
