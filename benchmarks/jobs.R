# R's side of the benchmarks. Each line of input is a word and its arguments, and gets one line back.

jobs <- list(
  princomp = function() princomp(x, cor = TRUE),
  prcomp = function() prcomp(x, scale. = TRUE),
  .lm.fit = function() .lm.fit(x, y),
  lm = function() summary(lm(y ~ ., variables))
)

# The file holds a matrix by column: the predictors, of which the last few are factors, and y.
load_data <- function(rows, columns, factors) {
  both <- matrix(readBin(commandArgs(TRUE), "double", rows * columns), rows)
  x <<- both[, -columns, drop = FALSE]
  y <<- both[, columns]
  frame <- as.data.frame(x)
  for (j in columns - seq_len(factors)) frame[[j]] <- factor(frame[[j]])
  variables <<- cbind(frame, y = y)
  sum(gc()[, 2])
}

time_job <- function(job, times) {
  start <- Sys.time()
  for (i in seq_len(times)) job()
  as.numeric(Sys.time() - start, units = "secs")
}

estimates <- function(intercept, tol) {
  fit <- suppressWarnings(summary(lm(if (intercept) y ~ x else y ~ 0 + x, tol = tol)))
  c(fit$coefficients[, 1:2], fit$sigma)
}

input <- file("stdin", "r")
cat(R.version.string, "\n")
flush(stdout())
while (length(line <- readLines(input, 1))) {
  words <- strsplit(line, " ")[[1]]
  numbers <- as.numeric(words[-1])
  answer <- switch(words[1],
    load = load_data(numbers[1], numbers[2], numbers[3]),
    estimates = estimates(numbers[1], numbers[2]),
    time_job(jobs[[words[1]]], numbers[1])
  )
  cat(sprintf("%.17g", answer), "\n")
  flush(stdout())
}
