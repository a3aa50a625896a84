# Seconds that survival::coxph.fit needs for one probe's marginal model: the quickest of three rounds on a sample of
# the probes. Only the fits are timed, without residuals.
# Usage: Rscript coxph.R MATRIX.h5 PHENO.csv COVARIATE,...   or   Rscript coxph.R TABLE.tsv COVARIATE_COUNT
args <- commandArgs(trailingOnly = TRUE)
suppressMessages(library(survival))
if (endsWith(args[1], ".h5")) {
  study <- read.csv(args[2])
  others <- as.matrix(study[c("exposure", strsplit(args[3], ",")[[1]])])
  count <- min(300, length(rhdf5::h5read(args[1], "probes")))
  probes <- rhdf5::h5read(args[1], "values", index = list(NULL, seq_len(count)))
} else {
  study <- read.delim(args[1])
  covariates <- 3 + seq_len(as.integer(args[2]))
  others <- as.matrix(study[covariates])
  probes <- as.matrix(study[-c(1:3, covariates)])
}
y <- Surv(study$time, study$event)
control <- coxph.control()
fits <- max(4, min(1000, ceiling(3e6 / (nrow(others) * (ncol(others) + 1)))))
designs <- lapply(rep_len(seq_len(ncol(probes)), fits), function(k) {
  cbind(replace(probes[, k], is.na(probes[, k]), mean(probes[, k], na.rm = TRUE)), others)
})

round_seconds <- function() {
  used <- system.time(suppressWarnings(for (x in designs) {
    coxph.fit(x, y, strata = NULL, offset = NULL, init = NULL, control = control, weights = NULL,
              method = "efron", rownames = NULL, resid = FALSE)
  }))
  used[["user.self"]] + used[["sys.self"]]
}
cat(min(replicate(3, round_seconds())) / fits, "\n")
