// Threads that start and end within one call, so a forked child inherits none.
#ifndef NBAYES_CORE_RUNTIME_WORKERS_H_
#define NBAYES_CORE_RUNTIME_WORKERS_H_

#include <algorithm>
#include <atomic>
#include <chrono>
#include <functional>
#include <thread>

#include "core/runtime/base.h"
#include "core/runtime/vector_ops.h"

namespace nbayes {

class Workers {
 public:
  // `poll` runs on the constructing thread only, and throws to interrupt.
  Workers(int threads, const VectorOps& ops, std::function<void()> poll);

  // Runs task(0) to task(tasks - 1), in any order, and rethrows the first
  // exception once every thread has stopped. `work` is a rough count of
  // operations: small jobs stay on the calling thread.
  void run(Index tasks, double work, const std::function<void(Index)>& task);

  // Calls visit(0) to visit(count - 1), in tasks of `per_task` items each.
  template <typename Visit>
  void run_each(Index count, Index per_task, double work, const Visit& visit) {
    run(ceil_div(count, per_task), work, [&](Index task) {
      const Index last = std::min(count, (task + 1) * per_task);
      for (Index i = task * per_task; i < last; ++i) visit(i);
    });
  }

  // A long task calls this now and then; it throws when the job must stop.
  void checkpoint();

  int threads() const { return threads_; }
  const VectorOps& ops() const { return ops_; }

 private:
  using Clock = std::chrono::steady_clock;

  int threads_;
  const VectorOps& ops_;
  std::function<void()> poll_;
  std::thread::id owner_ = std::this_thread::get_id();
  Clock::time_point last_poll_ = Clock::now();
  std::atomic<bool> stopping_{false};
};

}  // namespace nbayes

#endif  // NBAYES_CORE_RUNTIME_WORKERS_H_
