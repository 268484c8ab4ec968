#include "harness.h"

#include <cmath>
#include <cstdio>
#include <random>
#include <sstream>
#include <utility>

namespace nbayes::testing {
namespace {

// No std::exception, so that nothing under test can take it for its own.
struct Failure {
  std::string message;
};

using Tests = std::vector<std::pair<const char*, std::function<void()>>>;

Tests& tests() {
  static Tests all;
  return all;
}

std::mt19937_64 generator;

}  // namespace

Test::Test(const char* name, std::function<void()> body) {
  tests().emplace_back(name, std::move(body));
}

void expect(bool condition, const char* what) {
  if (!condition) throw Failure{what};
}

void expect_near(double got, double wanted, double tolerance,
                 const char* what) {
  if (got == wanted) return;
  if (std::abs(got - wanted) / (1 + std::abs(wanted)) <= tolerance) return;
  std::ostringstream message;
  message.precision(15);
  message << what << ": got " << got << ", wanted " << wanted;
  throw Failure{message.str()};
}

void expect_near(const Reals& got, const Reals& wanted, const char* what) {
  expect(got.size() == wanted.size(), what);
  for (Index i = 0; i < length(got); ++i) {
    expect_near(got[i], wanted[i], 1e-9, what);
  }
}

void expect_rejected(const char* message_part,
                     const std::function<void()>& call) {
  try {
    call();
  } catch (const std::invalid_argument& error) {
    const std::string message = error.what();
    expect(message.find(message_part) != std::string::npos, error.what());
    return;
  }
  throw Failure{std::string("no error that says: ") + message_part};
}

Reals uniform(Index count, double from, double to) {
  std::uniform_real_distribution<double> draw(from, to);
  Reals result(count);
  for (double& value : result) value = draw(generator);
  return result;
}

void for_each_shape(Values values,
                    const std::function<void(const Data&)>& use) {
  std::vector<Shape> shapes = {
      {1100, 2, 1000}, {36000, 6, 3}, {700, 520, 2}, {40, 1, 2}};
  for (const Index rows :
       {0, 1, 3, 4, 5, 65, 511, 512, 513, 2047, 2048, 2049}) {
    shapes.push_back({rows, 3, 3});
  }
  for (const Index classes : {1, 2, 4, 5, 7, 8, 9, 17}) {
    shapes.push_back({37, 3, classes});
  }
  for (const Shape& shape : shapes) {
    try {
      use(Data(shape, values));
    } catch (Failure& failure) {
      failure.message += " (" + std::to_string(shape.rows) + " rows, " +
                         std::to_string(shape.features) + " features, " +
                         std::to_string(shape.classes) + " classes)";
      throw;
    }
  }
}

void expect_of_every_engine(const Reals& wanted, const char* what,
                            const std::function<Reals(Workers&)>& compute) {
  for (const VectorOps* ops : {&baseline_ops(), &fastest_ops()}) {
    Workers one(1, *ops, [] {});
    Workers three(3, *ops, [] {});
    const Reals got = compute(one);
    expect_near(got, wanted, what);
    expect(compute(three) == got, "threads change the result");
  }
}

Workers threaded_workers() {
  return {3, fastest_ops(), [] {}};
}

}  // namespace nbayes::testing

int main() {
  using namespace nbayes::testing;
  std::printf("Instruction sets: %s and %s\n", nbayes::baseline_ops().name,
              nbayes::fastest_ops().name);
  int passed = 0;
  int failed = 0;
  for (const auto& [name, body] : tests()) {
    generator.seed(1);
    try {
      body();
      ++passed;
      continue;
    } catch (const Failure& failure) {
      std::printf("FAILED %s: %s\n", name, failure.message.c_str());
    } catch (const std::exception& error) {
      std::printf("FAILED %s: threw %s\n", name, error.what());
    }
    ++failed;
  }
  std::printf("core: %d passed, %d failed\n", passed, failed);
  return failed > 0 || passed == 0 ? 1 : 0;
}
