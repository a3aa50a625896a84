# Adds to the phenotypes of a generated study: covariates z3 to z40, columns for each survival design and kind of
# exposure, and `months`, a time with heavy ties. With `skewed`, it also turns the probes into beta values with long
# tails and 2% missing.
# Usage: Rscript enrich.R STUDY_FOLDER [skewed]
args <- commandArgs(trailingOnly = TRUE)
setwd(args[1])
set.seed(8)
study <- read.csv("pheno.csv")
n <- nrow(study)
for (j in 3:40) study[[paste0("z", j)]] <- if (j %% 2 == 1) round(rnorm(n), 3) else rbinom(n, 1, 0.3)
study$months <- ceiling(12 * rank(study$time) / n)
study$entry <- study$time * pmax(0, runif(n, -1, 0.9))
study$site <- sample(LETTERS[1:5], n, replace = TRUE)
study$weight <- round(runif(n, 0.5, 2), 2)
study$family <- sample(ceiling(n / 2), n, replace = TRUE)
study$level <- ifelse(study$exposure == 1, sample(c("former", "current"), n, replace = TRUE), "never")
write.csv(study, "pheno.csv", row.names = FALSE, quote = FALSE)

if (length(args) > 1) {
  values <- rhdf5::h5read("matrix.h5", "values")
  values <- plogis(sweep(0.7 * values, 2, sample(c(-4, 0, 3), ncol(values), replace = TRUE), "+"))
  values[sample(length(values), length(values) / 50)] <- NaN
  rhdf5::h5write(values, "matrix.h5", "values")
}
