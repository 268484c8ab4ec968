# Installs nbayes and what it needs, then runs the student example.
#
#   Rscript tools/demo.R

# Rscript writes each space of the script's path as "~+~".
script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
root <- dirname(dirname(normalizePath(gsub("~+~", " ", script, fixed = TRUE))))
source(file.path(root, "tools", "setup.R"))
set_up(root)

library(nbayes)

train <- students[students$train, ]
test <- students[!students$train, ]

model <- naiveBayes(prog ~ science + socst, data = train)
print(model)

predicted <- predict(model, test)
cat("\nThe", nrow(test), "students that the model has not seen:\n\n")
print(table(truth = test$prog, predicted))
cat(sprintf("\nAccuracy: %.3f\n", mean(predicted == test$prog)))
