#include "edit/edit_model.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace pywordseg {
namespace {

void validate(const Transcripts& transcripts, const std::vector<TranscriptPair>& pairs,
              const EditTable& table) {
  const auto& [phones, offsets, inventory] = transcripts;
  const auto count = static_cast<Index>(offsets.size()) - 1;
  const bool valid =
      inventory >= 0 && static_cast<Index>(table.size()) == (inventory + 1) * (inventory + 1) &&
      count >= 0 && offsets.front() == 0 && offsets.back() == static_cast<Index>(phones.size()) &&
      std::is_sorted(offsets.begin(), offsets.end()) &&
      std::all_of(phones.begin(), phones.end(),
                  [&](Index phone) { return phone >= 0 && phone < transcripts.inventory; }) &&
      std::all_of(pairs.begin(), pairs.end(), [&](TranscriptPair pair) {
        return std::min(pair.source, pair.target) >= 0 &&
               std::max(pair.source, pair.target) < count;
      });
  if (!valid) throw std::invalid_argument("the transcripts, pairs and edit table do not agree");
}

// The lattice of one pair's alignments. Rows are rescaled so that long strings do not underflow.
class Lattice {
 public:
  Lattice(const Transcripts& transcripts, const EditTable& table)
      : transcripts_(transcripts), table_(table), nothing_(transcripts.inventory) {}

  // Returns the log2 probability, with `combine` summing or maximising over the ways in.
  template <class Combine>
  double fill(TranscriptPair pair, Combine combine) {
    const auto& offsets = transcripts_.offsets;
    source_ = transcripts_.phones.data() + offsets[pair.source];
    target_ = transcripts_.phones.data() + offsets[pair.target];
    rows_ = offsets[pair.source + 1] - offsets[pair.source] + 1;
    columns_ = offsets[pair.target + 1] - offsets[pair.target] + 1;
    cells_.resize(rows_ * columns_);
    scales_.assign(rows_, 1);
    double log_scale = 0;
    for (Index i = 0; i < rows_; ++i) {
      double largest = 0;
      for (Index j = 0; j < columns_; ++j) {
        const auto [substitution, deletion, insertion] = ways_in(i, j);
        cells_[i * columns_ + j] = i + j ? combine(combine(substitution, deletion), insertion) : 1;
        largest = std::max(largest, cells_[i * columns_ + j]);
      }
      if (largest > 0 && largest < 1e-30 && i + 1 < rows_) {
        scales_[i] = 1 / largest;
        log_scale += std::log2(largest);
      }
    }
    return log_scale + std::log2(cells_.back()) +
           static_cast<double>(rows_) * std::log2(table_[entry(nothing_, nothing_)]);
  }

  void count_best(double weight, EditTable& counts) const {
    counts[entry(nothing_, nothing_)] += weight * static_cast<double>(rows_);
    for (Index i = rows_ - 1, j = columns_ - 1; i + j > 0;) {
      const auto [substitution, deletion, insertion] = ways_in(i, j);
      const bool substitutes = i && j && substitution >= std::max(deletion, insertion);
      const bool deletes = !substitutes && i && deletion >= insertion;
      const Index from = substitutes || deletes ? source_[--i] : nothing_;
      counts[entry(from, deletes ? nothing_ : target_[--j])] += weight;
    }
  }

 private:
  struct Ways {
    double substitution, deletion, insertion;
  };

  Index entry(Index from, Index to) const { return from * (nothing_ + 1) + to; }

  Ways ways_in(Index i, Index j) const {
    const auto above = [&](Index k) { return cells_[(i - 1) * columns_ + k] * scales_[i - 1]; };
    return {i && j ? above(j - 1) * table_[entry(source_[i - 1], target_[j - 1])] : 0,
            i ? above(j) * table_[entry(source_[i - 1], nothing_)] : 0,
            j ? cells_[i * columns_ + j - 1] * table_[entry(nothing_, target_[j - 1])] : 0};
  }

  const Transcripts& transcripts_;
  const EditTable& table_;
  const Index nothing_;
  const Index *source_ = nullptr, *target_ = nullptr;
  Index rows_ = 0, columns_ = 0;
  std::vector<double> cells_, scales_;
};

// A fixed number of blocks, so that sums come out the same at any thread count.
constexpr Index kBlocks = 64;

template <class Body>
void for_each_pair(const Transcripts& transcripts, const std::vector<TranscriptPair>& pairs,
                   const EditTable& table, const Team& team, Body body) {
  validate(transcripts, pairs, table);
  const auto count = static_cast<Index>(pairs.size());
  parallel_for<Stateless>(kBlocks, team, [&](Index block, Stateless&) {
    Lattice lattice(transcripts, table);
    for (Index k = count * block / kBlocks; k < count * (block + 1) / kBlocks; ++k) {
      body(block, k, lattice);
    }
  });
}

}  // namespace

std::vector<double> edit_log_probabilities(const Transcripts& transcripts,
                                           const std::vector<TranscriptPair>& pairs,
                                           const EditTable& table, const Team& team) {
  std::vector<double> logs(pairs.size());
  for_each_pair(transcripts, pairs, table, team, [&](Index, Index k, Lattice& lattice) {
    logs[k] = lattice.fill(pairs[k], std::plus<>());
  });
  return logs;
}

EditTable count_edits(const Transcripts& transcripts, const std::vector<TranscriptPair>& pairs,
                      const std::vector<double>& weights, const EditTable& table,
                      const Team& team) {
  if (weights.size() != pairs.size()) throw std::invalid_argument("each pair needs one weight");
  std::vector<EditTable> parts(kBlocks);
  for_each_pair(transcripts, pairs, table, team, [&](Index block, Index k, Lattice& lattice) {
    parts[block].resize(table.size());
    lattice.fill(pairs[k], [](double a, double b) { return std::max(a, b); });
    lattice.count_best(weights[k], parts[block]);
  });
  EditTable counts(table.size());
  for (const EditTable& part : parts) {
    std::transform(part.begin(), part.end(), counts.begin(), counts.begin(), std::plus<>());
  }
  return counts;
}

}  // namespace pywordseg
