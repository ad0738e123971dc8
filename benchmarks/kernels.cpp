// Kernel rates on one core, in cells a second. benchmarks/kernels.py supplies the speech and turns
// the rates into ratios.
//
//   kernel_benchmarks FRAMES.f32 OFFSETS.i64 COARSE_DIMS [Google Benchmark's flags]
#include <benchmark/benchmark.h>

#include <cstdlib>
#include <fstream>
#include <string>

#include "dtw/fragments.hpp"
#include "dtw/lcma.hpp"
#include "dtw/segmental.hpp"

namespace {

using namespace pywordseg;

constexpr Index kDims = 24;
constexpr Index kUtterances = 60;
constexpr Index kFragmentFrames = 100;
constexpr Index kRounds = 1 << 20;
constexpr int kChains = 12;

template <class T>
std::vector<T> read_all(const char* path) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  std::vector<T> values(static_cast<std::size_t>(file.tellg()) / sizeof(T));
  file.seekg(0).read(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T));
  return values;
}

using Vec4 = float __attribute__((vector_size(16)));
using Vec8 = float __attribute__((vector_size(32)));
using Vec16 = float __attribute__((vector_size(64)));

// Independent chains of FMAs that never touch memory. Returns how many were done.
template <class Vec>
[[gnu::always_inline]] inline Index multiply_add(volatile float& sink) {
  constexpr int kLanes = sizeof(Vec) / sizeof(float);
  const Vec factor = Vec{} + sink, addend = Vec{} + sink;
  Vec chains[kChains];
  for (Vec& chain : chains) chain = Vec{} + sink;
  for (Index round = 0; round < kRounds; ++round) {
    for (Vec& chain : chains) chain = chain * factor + addend;
  }
  Vec total{};
  for (const Vec& chain : chains) total += chain;
  for (int lane = 0; lane < kLanes; ++lane) sink = total[lane];
  return kRounds * kChains * kLanes;
}

#ifdef __x86_64__
[[gnu::target("avx2,fma")]] Index with_avx2(volatile float& sink) {
  return multiply_add<Vec8>(sink);
}
[[gnu::target("avx512f")]] Index with_avx512(volatile float& sink) {
  return multiply_add<Vec16>(sink);
}
#endif

Index widest_multiply_add() {
  volatile float sink = 0.5f;
#ifdef __x86_64__
  const std::string widest = available_kernels().front()->name;
  if (widest == "avx512") return with_avx512(sink);
  if (widest == "avx2") return with_avx2(sink);
#endif
  return multiply_add<Vec4>(sink);
}

// `work` returns the number of cells that it got through.
template <class Work>
void add(const std::string& name, Work work) {
  benchmark::RegisterBenchmark(name.c_str(), [work](benchmark::State& state) {
    Index cells = 0;
    for (auto _ : state) cells += work();
    state.SetItemsProcessed(cells);
  })->Unit(benchmark::kMillisecond);
}

Index cells_of(const Job& job) {
  Index cells = 0;
  for (const SpanPair& pair : job.pairs) cells += pair.rows.size() * pair.columns.size();
  return cells;
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (argc != 4) return 2;
  const auto values = read_all<float>(argv[1]);
  const auto offsets = read_all<Index>(argv[2]);
  const FrameStore store(values.data(), offsets.back(), kDims, 2.0f / kDims, std::atoi(argv[3]));

  Job utterances{store, store, {}, select_kernels(), {}}, fragments = utterances;
  for (Index u = 0; u < std::min<Index>(kUtterances, offsets.size() - 1); ++u) {
    const Span current{offsets[u], offsets[u + 1]};
    for (Index v = 0; v < u; ++v) {
      utterances.pairs.push_back({{offsets[v], offsets[v + 1]}, current});
      if (offsets[v + 1] - offsets[v] < kFragmentFrames) continue;
      fragments.pairs.push_back({{offsets[v], offsets[v] + kFragmentFrames}, current});
    }
  }

  add("ceiling", [] { return widest_multiply_add() / kDims; });
  for (const bool screen : {false, true}) {
    const std::string kind = screen ? "/screened" : "/unscreened";
    add("sweep" + kind, [&, screen] {
      benchmark::DoNotOptimize(match_segments(utterances, {10, 90, 2, 1.2f, screen}));
      return cells_of(utterances);
    });
    add("step1" + kind, [&, screen] {
      benchmark::DoNotOptimize(find_fragments(fragments, 0.48f, screen));
      return cells_of(fragments);
    });
  }
  Job transposed = utterances;
  for (SpanPair& pair : transposed.pairs) std::swap(pair.rows, pair.columns);
  add("lcma", [&] {
    benchmark::DoNotOptimize(match_subpaths(transposed, {10, 50, 0.6f, 0.1f}));
    return cells_of(utterances);
  });
  benchmark::RunSpecifiedBenchmarks();
}
