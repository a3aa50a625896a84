# Seconds that survival::coxph.fit needs for a marker's spline model and for its marginal model, from a sample of the
# markers. Only the fits are timed, and the spline model starts from the baseline's coefficients.
# Usage: Rscript improve.R STUDY_FOLDER MARKERS
args <- commandArgs(trailingOnly = TRUE)
suppressMessages(library(survival))
pheno <- read.csv(file.path(args[1], "pheno.csv"))
markers <- rhdf5::h5read(file.path(args[1], "matrix.h5"), "values", index = list(NULL, seq_len(as.integer(args[2]))))
markers <- scale(markers)
y <- Surv(pheno$time, pheno$event)
basis <- unclass(splines::bs(pheno$z2, knots = median(pheno$z2), intercept = TRUE))
control <- coxph.control()

fit <- function(x, start) {
  coxph.fit(x, y, strata = NULL, offset = NULL, init = start, control = control, weights = NULL,
            method = "efron", rownames = NULL, resid = FALSE)
}
seconds_each <- function(design, start) {
  designs <- lapply(seq_len(ncol(markers)), design)
  used <- system.time(suppressWarnings(for (x in designs) fit(x, start)))
  (used[["user.self"]] + used[["sys.self"]]) / length(designs)
}
baseline <- fit(basis[, -1], NULL)$coefficients
cat(seconds_each(function(k) cbind(basis[, -1], basis * markers[, k]), c(baseline, numeric(ncol(basis)))),
    seconds_each(function(k) markers[, k, drop = FALSE], NULL), "\n")
