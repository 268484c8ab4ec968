# Draws the README's plot. Run it from the repository's root.
library(nbayes)

model <- naive_bayes(Species ~ ., data = iris)
grDevices::png("man/figures/iris.png", width = 900, height = 330, res = 120)
graphics::par(mar = c(4, 4, 0.5, 0.5))
plot(model, "Petal.Length")
grDevices::dev.off()
