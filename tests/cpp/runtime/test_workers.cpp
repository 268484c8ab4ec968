#include <atomic>
#include <chrono>
#include <thread>

#include "core/density/kernel.h"
#include "core/score/score.h"
#include "core/stats/statistics.h"
#include "harness.h"

namespace nbayes::testing {
namespace {

// Like R's interrupt, this is no std::exception.
struct Interrupt {};

void pause(int milliseconds) {
  std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
}

template <typename Call>
void expect_interrupted(const Call& call) {
  try {
    call();
  } catch (const Interrupt&) {
    return;
  }
  expect(false, "the interrupt did not reach the caller");
}

// Holds each task until three run at once.
void meet(std::atomic<int>& started) {
  ++started;
  for (int waited = 0; started < 3 && waited < 60000; ++waited) pause(1);
  expect(started >= 3, "three threads do not run at once");
}

const Test each_once("three threads run each task once", [] {
  Workers workers = threaded_workers();
  std::atomic<int> started{0};
  std::vector<int> runs(1000);
  workers.run(length(runs), kInfinity, [&](Index task) {
    meet(started);
    ++runs[task];
  });
  expect(runs == std::vector<int>(1000, 1), "the runs of each task");
});

const Test all_throw("one of several errors reaches the caller", [] {
  Workers workers = threaded_workers();
  for (int round = 0; round < 20; ++round) {
    std::atomic<int> started{0};
    expect_rejected("bad task", [&] {
      workers.run(100, kInfinity, [&](Index) {
        meet(started);
        require(false, "bad task");
      });
    });
    expect(started == 3, "tasks start after an error");
  }
});

const Test interrupt("an interrupt stops every thread", [] {
  const std::thread::id owner = std::this_thread::get_id();
  std::atomic<int> started{0};
  std::atomic<int> finished{0};
  Workers workers(3, fastest_ops(), [&] {
    expect(std::this_thread::get_id() == owner, "another thread polls");
    if (started == 3) throw Interrupt();
  });
  expect_interrupted([&] {
    workers.run(3, kInfinity, [&](Index) {
      meet(started);
      for (int step = 0; step < 60000; ++step) {
        workers.checkpoint();
        pause(1);
      }
      ++finished;
    });
  });
  expect(finished == 0, "a task ran on to its end");
});

const Test entries("every long call can be interrupted", [] {
  const Data data({700, 520, 2}, Values::kCounts);
  const Data levels(data, Values::kLevels);
  const Index cells = data.classes * data.features;
  const Labels labels = data.labels(true);
  const Table dense = data.table(Form::kMatrix);
  const Table sparse = data.table(Form::kSparse);
  Reals out(kLevels * cells);
  std::vector<int> found(data.features);
  std::vector<Index> first(data.features + 1);
  for (Index j = 0; j < length(first); ++j) first[j] = j * kLevels;
  const MomentArrays moments{out.data(), &out[cells], &out[2 * cells]};
  const SumArrays sums{out.data(), nullptr, found.data(), false};
  const Reals slope(cells, -1);
  const Reals offset(data.classes);
  const auto score = [&](const Table& table, Workers& workers) {
    score_rows({{{LinearTerms{{}, {}, view(slope), {}}, {}}, table}}, data.rows,
               view(offset), workers,
               {Prediction::Type::kProb, nullptr, out.data(), {}});
  };
  const std::vector<std::function<void(Workers&)>> calls = {
      [&](Workers& w) { dense_moments(dense, labels, w, moments); },
      [&](Workers& w) { sparse_moments(sparse, labels, w, moments); },
      [&](Workers& w) { dense_sums(dense, labels, w, sums); },
      [&](Workers& w) { sparse_sums(sparse, labels, w, sums); },
      [&](Workers& w) {
        level_counts(levels.table(Form::kMatrix), labels, first, w, out.data());
      },
      [&](Workers& w) {
        bin_table(dense, labels, std::vector(cells, LatticeRule{1, 1}), w);
      },
      [&](Workers& w) { score(dense, w); },
      [&](Workers& w) { score(sparse, w); }};
  for (const auto& call : calls) {
    for (const int threads : {1, 3}) {
      expect_interrupted([&] {
        // The other threads may take every task before the caller polls.
        for (int attempt = 0; attempt < 100; ++attempt) {
          Workers workers(threads, fastest_ops(), [] { throw Interrupt(); });
          pause(25);  // Longer than the time between polls.
          call(workers);
        }
      });
    }
  }
});

}  // namespace
}  // namespace nbayes::testing
