# Builds data/students.rda. Run it from the package's root; it needs faraway.

survey <- faraway::hsb
survey <- survey[order(survey$id), ]

# The rows that the tutorial's caret::createDataPartition(p = 0.7) held out.
test_ids <- c(
  2, 12, 26, 27, 28, 33, 35, 39, 40, 43, 44, 46, 49, 50, 51, 52, 54, 61, 67, 68,
  73, 75, 77, 78, 86, 92, 94, 102, 104, 106, 110, 120, 124, 127, 131, 133, 134,
  135, 140, 143, 144, 147, 153, 154, 156, 157, 161, 162, 165, 167, 171, 175,
  176, 177, 188, 189, 194, 196, 197
)

students <- data.frame(
  id = survey$id,
  female = factor(survey$gender, c("male", "female")),
  ses = factor(survey$ses, c("low", "middle", "high")),
  prog = factor(
    survey$prog, c("academic", "general", "vocation"),
    c("academic", "general", "vocational")
  ),
  survey[c("read", "write", "math", "science", "socst")],
  train = !survey$id %in% test_ids,
  row.names = NULL
)
stopifnot(!anyNA(students), nrow(students) == 200L)

save(students, file = "data/students.rda", compress = "xz", version = 2L)
