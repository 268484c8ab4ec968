#include "core/runtime/workers.h"

#include <algorithm>
#include <exception>
#include <utility>
#include <vector>

namespace nbayes {
namespace {

// Below this, starting a thread costs more than it saves.
constexpr double kLeastThreadedWork = 2e5;
constexpr std::chrono::milliseconds kPollInterval{20};

struct Cancelled : std::exception {};

}  // namespace

Workers::Workers(int threads, const VectorOps& ops, std::function<void()> poll)
    : threads_(std::max(threads, 1)), ops_(ops), poll_(std::move(poll)) {}

void Workers::checkpoint() {
  if (stopping_.load(std::memory_order_relaxed)) throw Cancelled();
  if (std::this_thread::get_id() != owner_) return;
  const Clock::time_point now = Clock::now();
  if (now - last_poll_ < kPollInterval) return;
  last_poll_ = now;
  poll_();
}

void Workers::run(Index tasks, double work,
                  const std::function<void(Index)>& task) {
  stopping_ = false;
  std::atomic<Index> next{0};
  // An exception_ptr, because R's interrupt is no std::exception.
  std::exception_ptr failure;
  const auto fail = [&] {
    if (!stopping_.exchange(true)) failure = std::current_exception();
  };
  const auto drain = [&] {
    try {
      for (Index i = next++; i < tasks; i = next++) {
        checkpoint();
        task(i);
      }
    } catch (...) {
      fail();
    }
  };

  const Index wanted =
      work < kLeastThreadedWork ? 1 : std::min<Index>(threads_, tasks);
  std::vector<std::thread> others;
  try {
    for (Index i = 1; i < wanted; ++i) others.emplace_back(drain);
  } catch (...) {
    fail();
  }
  drain();
  for (std::thread& other : others) other.join();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace nbayes
