// The edit model of McInnes and Goldwater's entropy measure: P(target | source) for phone strings.
#pragma once

#include <vector>

#include "parallel.hpp"

namespace pywordseg {

struct Transcripts {
  std::vector<Index> phones;   // each below `inventory`
  std::vector<Index> offsets;  // transcript k is phones[offsets[k] : offsets[k + 1]]
  Index inventory;
};

struct TranscriptPair {
  Index source, target;
};

// Tables have inventory + 1 rows and columns, and the last of each stands for "nothing". Entry
// [a][b] is the probability of writing b for a; [a][last] deletes a; [last][b] inserts b; and
// [last][last] is that of inserting no more, which is chosen once before each source phone and
// once at the end. If each row sums to 1, so do the probabilities of all targets.
using EditTable = std::vector<double>;

// log2 P(target | source) of each pair, summed over all alignments.
std::vector<double> edit_log_probabilities(const Transcripts& transcripts,
                                           const std::vector<TranscriptPair>& pairs,
                                           const EditTable& table, const Team& team);

// How often each edit occurs in the pairs' best alignments, each pair counting for its weight.
EditTable count_edits(const Transcripts& transcripts, const std::vector<TranscriptPair>& pairs,
                      const std::vector<double>& weights, const EditTable& table, const Team& team);

}  // namespace pywordseg
