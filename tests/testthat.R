library(testthat)
library(nbayes)

test_check("nbayes")
