#include "bindings/bindings.hpp"

#if defined(_OPENMP) && defined(__linux__)
#include <pthread.h>

// A forked child has none of OpenMP's threads, and libgomp would wait for them for ever. So they
// end before a fork, and each process starts its own when it next needs them.
const int kEndsThreadsBeforeFork =
    pthread_atfork([] { omp_pause_resource_all(omp_pause_hard); }, nullptr, nullptr);
#endif

PYBIND11_MODULE(_core, module) {
  pywordseg::register_dtw(module);
  pywordseg::register_edit(module);
  pywordseg::register_graph(module);
  pywordseg::register_signal(module);
}
