#include <algorithm>
#include <atomic>
#include <cmath>

#include "core/metrics/ranking.h"
#include "core/score/score.h"
#include "harness.h"

namespace nbayes::testing {
namespace {

Reals softmax_of(const Reals& scores, Index classes, Workers& workers) {
  Reals prob(scores.size());
  Prediction out;
  out.type = Prediction::Type::kProb;
  out.matrix = prob.data();
  finish_scores(view(scores), classes, workers, out);
  return prob;
}

// Each row is one of `patterns`, so there are ties.
struct Scored {
  Scored(Index rows, Index count, Index patterns, double spread)
      : classes(count), scores(rows * count), weight(uniform(rows, -0.2, 2)) {
    const Reals pool = uniform(patterns * classes, -spread, spread);
    const Reals draws = uniform(rows, 0, static_cast<double>(patterns));
    for (Index i = 0; i < rows; ++i) {
      for (Index k = 0; k < classes; ++k) {
        scores[k * rows + i] = pool[static_cast<Index>(draws[i]) * classes + k];
      }
      weight[i] = i < classes ? 1 : std::max(weight[i], 0.0);
      code.push_back(i % 11 == 10 ? kMissingInt
                                  : static_cast<int>(i % classes) + 1);
    }
  }

  Labels labels() const { return {view(code), view(weight), classes}; }

  Reals log_odds(Index k) const {
    const Index rows = length(code);
    Reals result(rows);
    for (Index i = 0; i < rows; ++i) {
      double top = -kInfinity;
      double rest = 0;
      for (Index j = 0; j < classes; ++j) {
        if (j != k) top = std::max(top, scores[j * rows + i]);
      }
      for (Index j = 0; j < classes; ++j) {
        if (j != k) rest += std::exp(scores[j * rows + i] - top);
      }
      result[i] = scores[k * rows + i] - top - std::log(rest);
    }
    return result;
  }

  // The area and the average precision, from every pair of rows.
  void add_measures(Index k, Reals& measures) const {
    const Reals odds = log_odds(k);
    const Labels rows = labels();
    Reals sums(4);
    for (Index i = 0; i < length(odds); ++i) {
      if (rows.class_of(i) != k) continue;
      double found = 0;
      double passed = 0;
      for (Index j = 0; j < length(odds); ++j) {
        if (rows.class_of(j) < 0) continue;
        if (odds[j] >= odds[i]) passed += weight[j];
        if (rows.class_of(j) == k) {
          if (odds[j] >= odds[i]) found += weight[j];
          continue;
        }
        const double pair = weight[i] * weight[j];
        if (odds[i] >= odds[j]) sums[0] += odds[i] > odds[j] ? pair : pair / 2;
        sums[1] += pair;
      }
      sums[2] += weight[i] * found / passed;
      sums[3] += weight[i];
    }
    measures.push_back(sums[0] / sums[1]);
    measures.push_back(sums[2] / sums[3]);
  }

  Index classes;
  Reals scores;
  Reals weight;
  std::vector<int> code;
};

void expect_areas(const Scored& data) {
  Reals wanted;
  for (Index k = 0; k < data.classes; ++k) data.add_measures(k, wanted);
  expect_of_every_engine(wanted, "areas", [&](Workers& workers) {
    const Reals prob = softmax_of(data.scores, data.classes, workers);
    Reals got;
    for (const Ranking& own : rank_classes(view(data.scores), view(prob),
                                           data.labels(), false, workers)) {
      got.push_back(own.auc);
      got.push_back(own.average_precision);
    }
    return got;
  });
}

const Test areas("areas equal a count of pairs, ranked by log odds", [] {
  for (const double spread : {1e-3, 3.0, 2000.0}) {
    for (const Index classes : {2, 3}) {
      expect_areas(Scored(5, classes, 1, spread));
      expect_areas(Scored(300, classes, 7, spread));
      expect_areas(Scored(700, classes, 2000, spread));
    }
  }
});

const Test cutoffs("each cutoff's rates are those of predicting with it", [] {
  const Scored data(40000, 3, 30000, 30);
  const Labels labels = data.labels();
  Workers workers = threaded_workers();
  const Reals prob = softmax_of(data.scores, 3, workers);
  const std::vector<Cutoff> got =
      rank_classes(view(data.scores), view(prob), labels, true, workers)[1]
          .cutoffs;
  expect(length(got) > 500 && length(got) <= kMostCutoffs, "how many cutoffs");
  std::vector<int> answer(data.code.size());
  Prediction out;
  out.classes = answer.data();
  out.cutoff_class = 2;
  for (Index j = length(got) - 1; j >= 0; j -= 97) {
    out.cutoff = got[j].at;
    finish_scores(view(data.scores), 3, workers, out);
    Reals cell(4);
    for (Index i = 0; i < length(answer); ++i) {
      if (labels.class_of(i) < 0) continue;
      cell[(data.code[i] == 2 ? 2 : 0) + (answer[i] == 2 ? 1 : 0)] +=
          data.weight[i];
    }
    expect_near({got[j].precision, got[j].recall, got[j].specificity},
                {cell[3] / (cell[1] + cell[3]), cell[3] / (cell[2] + cell[3]),
                 cell[0] / (cell[0] + cell[1])},
                "rates");
  }
});

const Test missing("a row of missing scores gets missing probabilities", [] {
  Workers workers = threaded_workers();
  const Reals prob = softmax_of({0, kNaN, std::log(3.0), kNaN}, 2, workers);
  expect_near({prob[0], prob[2]}, {0.25, 0.75}, "probabilities");
  expect(std::isnan(prob[1]) && std::isnan(prob[3]), "the missing row");
});

const Test blank("rows that get no evidence are counted", [] {
  Data data({3, 1, 2}, Values::kCounts);
  data.set(0, 0, 0);
  data.set(1, 0, 2);
  data.set(2, 0, kNaN);
  const Reals slope = {-1, -2};
  const Reals offset = {-0.5, -0.9};
  LinearTerms terms;
  terms.slope = view(slope);
  Workers workers = threaded_workers();
  for (const Form form : data.forms()) {
    std::vector<int> answer(3);
    std::atomic<Index> count{0};
    Prediction out;
    out.classes = answer.data();
    out.blank_rows = &count;
    score_rows({{Terms{terms, {}}, data.table(form)}}, 3, view(offset), workers,
               out);
    expect(count == 2, "the blank rows");
  }
});

const Test bins("probability bins of rows worked by hand", [] {
  const Reals prob = {0.21, 0.24, 1, kNaN};
  const std::vector<int> code = {1, 2, 1, kMissingInt};
  const Reals weight = {1, 3, 2, 1};
  Workers workers = threaded_workers();
  const auto got = rank_classes(view(prob), view(prob),
                                {view(code), view(weight), 2}, true, workers)[0]
                       .bins;
  expect_near({got[2].rows, got[2].predicted, got[2].observed, got[9].rows},
              {4, 0.93, 1, 2}, "bins");
});

const Test sizes("ranking checks its sizes", [] {
  const Reals prob = {0.5, 0.5, 0.5};
  const std::vector<int> code = {1, 2};
  Workers workers = threaded_workers();
  expect_rejected("differ in length", [&] {
    rank_classes(view(prob), view(prob), {view(code), {}, 2}, true, workers);
  });
});

}  // namespace
}  // namespace nbayes::testing
