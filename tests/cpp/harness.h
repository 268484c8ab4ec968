// What the core's tests share. They run without R, so that ThreadSanitizer can
// watch the threads, and compare each result with a plain loop.
#ifndef NBAYES_TESTS_HARNESS_H_
#define NBAYES_TESTS_HARNESS_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "core/data/table.h"
#include "core/runtime/workers.h"

namespace nbayes::testing {

using Reals = std::vector<double>;

// A static Test adds itself to those that main() runs.
struct Test {
  Test(const char* name, std::function<void()> body);
};

void expect(bool condition, const char* what);
// Within tolerance * (1 + |wanted|), or the same infinity.
void expect_near(double got, double wanted, double tolerance, const char* what);
void expect_near(const Reals& got, const Reals& wanted, const char* what);
void expect_rejected(const char* message_part,
                     const std::function<void()>& call);

// The next `count` numbers of one seeded, uniform stream.
Reals uniform(Index count, double from, double to);

enum class Form : std::uint8_t { kColumns, kMatrix, kSelected, kSparse };
enum class Values : std::uint8_t { kReals, kCounts, kLevels };
inline constexpr int kLevels = 3;

struct Shape {
  Index rows;
  Index features;
  Index classes;
};

// Random training data with zeros, missing values and unlabelled rows. Each
// array has its exact size, so AddressSanitizer sees a read past its end.
struct Data : Shape {
  Data(Shape shape, Values values);

  double at(Index row, Index feature) const {
    return cells[feature * rows + row];
  }
  void set(Index row, Index feature, double value);
  // Levels have no sparse form.
  std::vector<Form> forms() const;
  Table table(Form form) const;
  Labels labels(bool weighted) const;

  Values kind;
  Reals cells;
  std::vector<int> code;
  Reals weight;

 private:
  void store_forms();

  std::vector<int> position_;
  std::vector<int> integers_;
  Reals reversed_;
  std::vector<int> reversed_integers_;
  std::vector<int> backwards_;
  std::vector<int> start_;
  std::vector<int> stored_row_;
  Reals stored_value_;
};

// Sizes at the edges of vectors, tiles and blocks, and some that start threads.
void for_each_shape(Values values, const std::function<void(const Data&)>& use);

// Runs `compute` on each instruction set, with one thread and with three.
// Expects `wanted` of each, and the same bits whatever the threads.
void expect_of_every_engine(const Reals& wanted, const char* what,
                            const std::function<Reals(Workers&)>& compute);

Workers threaded_workers();

}  // namespace nbayes::testing

#endif  // NBAYES_TESTS_HARNESS_H_
