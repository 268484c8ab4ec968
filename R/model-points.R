# Between a scorecard's points and log odds.

# Sums of multiples of this are exact, so rows with equal points tie exactly.
on_lattice <- function(log_odds) round(log_odds * 2^46) / 2^46

# What one point adds to the log odds of the good class.
point_value <- function(card) on_lattice(log(2) / card$doubling)

# The log odds of the good class at a score of 0.
zero_odds <- function(card) log(card$odds) - card$points * point_value(card)

# Given the log odds of the second class.
odds_to_points <- function(log_odds, model) {
  card <- model$scorecard
  if (card$good == model$classes[1L]) log_odds <- -log_odds
  (log_odds - zero_odds(card)) / point_value(card)
}
