# Writes each data frame of the named packages as a line of JSON: Rscript tables.R ANSWER.R PACKAGE...
arguments <- commandArgs(TRUE)
source(arguments[1])
for (package in arguments[-1]) {
  loadNamespace(package)
  for (name in sub(" .*", "", data(package = package)$results[, "Item"])) {
    frame <- tryCatch(getExportedValue(package, name), error = function(error) NULL)
    if (is.matrix(frame) && !is.table(frame) && is.numeric(frame)) frame <- as.data.frame(frame)
    if (!is.data.frame(frame)) next
    plain <- function(x) is.null(dim(x)) && (is.numeric(x) || is.factor(x) || is.character(x) || is.logical(x))
    columns <- Filter(plain, as.list(frame))
    names(columns) <- make.names(names(columns), unique = TRUE)
    factors <- Filter(is.factor, columns)
    table <- list(
      row_names = rownames(frame),
      levels = if (length(factors)) lapply(factors, levels),
      ordered = as.character(names(Filter(is.ordered, factors))),
      data = lapply(columns, function(x) if (is.factor(x)) x else as.vector(x))
    )
    writeLines(json(list(name = scalar(name), table = table)), useBytes = TRUE)
  }
}
