# Prints random fits in random styles, each followed by its exact values.
# Usage, from this folder: Rscript random_fits.R SEED COUNT
source("exact.R")
arguments <- as.integer(commandArgs(TRUE))
set.seed(arguments[1])

show <- function(kind, object, fit, names) record(kind, capture.output(print(object)), fit, names)

draw <- function(n, p) {
  spread <- sample(c(0, 1, 3, 7), 1)
  x <- matrix(rnorm(n * p), n) %*% (diag(p) + matrix(rnorm(p * p, sd = 0.4), p))
  x <- x * rep(10^runif(p, -spread, spread), each = n)
  stems <- sample(c("x", "Item ", "a.rather.long.name."), 1)
  structure(as.data.frame(x), names = paste0(stems, seq_len(p)))
}

show_lm <- function(n, p) {
  d <- draw(n, p)
  signal <- scale(as.matrix(d)) %*% rnorm(p)
  d$y <- c(signal + rnorm(n, sd = 10^runif(1, -4, 1))) * 10^sample(c(0, 0, runif(1, -7, 7)), 1)
  if (runif(1) < 0.2) d$twice <- 2 * d[[1]]
  w <- if (runif(1) < 0.2) runif(n)
  fit <- if (runif(1) < 0.5) lm(y ~ ., d, weights = w) else lm(y ~ 0 + ., d, weights = w)
  residuals <- if (fit$df.residual > 5) "residual_quantiles"
    else if (is.null(w)) "residuals" else "weighted_residuals"
  show("summary", summary(fit), fit, c(residuals, TABLE, FOOTER))
  show("lm", fit, fit, "coefficients")
  show("confint", confint(fit), fit, "confint")
  if (!anyNA(coef(fit))) show("matrix", coef(summary(fit)), fit, TABLE)
  show("anova", anova(fit), fit, ANOVA)
}

show_pca <- function(n, p) {
  d <- draw(n, p)
  pc <- tryCatch(princomp(d, cor = runif(1) < 0.6), error = function(e) princomp(d, cor = TRUE))
  show("princomp", pc, pc, c("sdev", "n_obs"))
  show("princomp-summary", summary(pc), pc, SHARES)
  show("loadings", pc$loadings, pc, "loadings")
  pc <- prcomp(d, scale. = runif(1) < 0.6)
  show("prcomp", pc, pc, c("sdev", "loadings"))
  show("prcomp-summary", summary(pc), pc, SHARES)
}

for (i in seq_len(arguments[2])) {
  options(
    digits = sample(c(7, 7, 7, 7, 3, 4, 5, 8, 9, 10, 15), 1), width = sample(c(80, 80, 45, 120), 1),
    scipen = sample(c(0, 0, 0, 999), 1), show.signif.stars = runif(1) < 0.8, warn = -1
  )
  p <- sample(6, 1)
  n <- p + sample(c(3, 5, 20, 200), 1)
  show_lm(n, p)
  show_pca(n, p)
}
