#include "dtw/job.hpp"

#include <stdexcept>

namespace pywordseg {

void Job::validate() const {
  rows.require_comparable(columns);
  for (const SpanPair& pair : pairs) {
    rows.require_inside(pair.rows);
    columns.require_inside(pair.columns);
  }
}

std::vector<float> distance_matrix(const Job& job) {
  job.validate();
  if (job.size() != 1) throw std::invalid_argument("distances are given for one pair at a time");
  const SpanPair& pair = job.pairs[0];
  std::vector<float> cells(pair.rows.size() * pair.columns.size());
  Workspace work;
  work.columns.pack(job.columns, pair.columns);
  job.kernels.distances(job.rows.rows(pair.rows, 0), work.columns.full(), work.scratch,
                        cells.data());
  return cells;
}

}  // namespace pywordseg
