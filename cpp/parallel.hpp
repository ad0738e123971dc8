#pragma once

#include <atomic>
#include <chrono>
#include <exception>
#include <functional>
#include <vector>

#include "index.hpp"

#ifdef _OPENMP
#include <omp.h>
#endif

namespace pywordseg {

struct Team {
  int threads = 1;
  // Called now and then on the caller's thread. It throws to stop the work.
  std::function<void()> poll = [] {};
};

struct Stateless {};

// Calls body(task, state) for every task. Each thread owns one default-constructed State.
template <class State, class Body>
void parallel_for(Index tasks, const Team& team, Body body) {
  using Clock = std::chrono::steady_clock;
  std::atomic<Index> next{0};
  std::atomic<bool> failed{false};
  std::exception_ptr error;
#ifdef _OPENMP
#pragma omp parallel num_threads(team.threads) if (tasks > 1)
#endif
  try {
#ifdef _OPENMP
    const bool polls = omp_get_thread_num() == 0;
#else
    const bool polls = true;
#endif
    State state;
    auto polled = Clock::now();
    for (Index task = next++; task < tasks && !failed; task = next++) {
      body(task, state);
      if (polls && Clock::now() - polled > std::chrono::milliseconds(50)) {
        team.poll();
        polled = Clock::now();
      }
    }
  } catch (...) {
    if (!failed.exchange(true)) error = std::current_exception();
  }
  if (error) std::rethrow_exception(error);
}

// Joins what the tasks found in task order, so that the thread count cannot change the result.
template <class T>
std::vector<T> concatenate(const std::vector<std::vector<T>>& parts) {
  std::vector<T> all;
  for (const auto& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

}  // namespace pywordseg
