// Lets tests/test_kernels.py test builds that Python cannot load: sanitised and cross-compiled
// ones.
//
// It prints its instruction sets. Then, for each request on standard input,
//   set operation screen threads  frames dims values...  allowed allowances...  pairs spans...
//   arguments...
// it prints one line of numbers.
#include <iomanip>
#include <iostream>

#include "dtw/fragments.hpp"
#include "dtw/growth.hpp"
#include "dtw/lcma.hpp"
#include "dtw/segmental.hpp"

namespace {

using namespace pywordseg;

template <class T>
T next() {
  T value{};
  std::cin >> value;
  return value;
}

void print(const std::vector<Match>& matches) {
  for (const auto& [pair, rows, columns, distortion] : matches) {
    std::cout << pair << ' ' << rows.begin << ' ' << rows.end << ' ' << columns.begin << ' '
              << columns.end << ' ' << distortion << ' ';
  }
}

void answer(const std::string& operation, const Job& job, bool screen) {
  if (operation == "distances") {
    for (const float cell : distance_matrix(job)) std::cout << cell << ' ';
  } else if (operation == "match_segments") {
    print(
        match_segments(job, {next<Index>(), next<Index>(), next<Index>(), next<float>(), screen}));
  } else if (operation == "match_subpaths") {
    print(match_subpaths(job, {next<Index>(), next<Index>(), next<float>(), next<float>()}));
  } else if (operation == "find_fragments") {
    print(find_fragments(job, next<float>(), screen));
  } else if (operation == "align_whole") {
    for (const double cost : align_whole(job)) std::cout << cost << ' ';
  } else if (operation == "trace_whole") {
    for (const Step step : trace_whole(job).steps)
      std::cout << step.row << ' ' << step.column << ' ';
  } else if (operation == "grow_seeds") {
    std::vector<Seed> seeds(job.pairs.size());
    for (Seed& seed : seeds) seed = {next<Index>(), next<Index>()};
    const GrowthOptions options{next<Index>(), next<Index>(), next<float>(), next<Index>()};
    print(grow_seeds(job, seeds, options).matches);
  } else {
    print(align_fragments(job, next<float>()));
  }
}

}  // namespace

int main() {
  for (const Kernels* kernels : available_kernels()) std::cout << kernels->name << ' ';
  std::cout << std::setprecision(17) << std::endl;
  for (std::string set, operation; std::cin >> set >> operation; std::cout << std::endl) {
    const auto screen = next<bool>();
    const auto threads = next<int>();
    const auto count = next<Index>(), dims = next<Index>();
    std::vector<float> values(count * dims);
    for (float& value : values) value = next<float>();
    std::vector<float> allowances(next<Index>());
    for (float& allowance : allowances) allowance = next<float>();
    std::vector<SpanPair> pairs(next<Index>());
    for (SpanPair& pair : pairs) {
      pair = {{next<Index>(), next<Index>()}, {next<Index>(), next<Index>()}};
    }
    // The scales are those of Dtw and GainDtw in pywordseg/dtw.py.
    const float scale = allowances.empty() ? 2.0f / static_cast<float>(dims) : 0.5f;
    const FrameStore store(values.data(), count, dims, scale, (dims + 1) / 2,
                           allowances.empty() ? nullptr : allowances.data());
    answer(operation, {store, store, pairs, select_kernels(set), {threads}}, screen);
  }
}
