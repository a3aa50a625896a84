# Writes a small study with ties, and what R's survival package makes of it under every combination of designs.
# Usage, in this folder: Rscript make.R
suppressMessages(library(survival))
set.seed(20)
n <- 120
study <- data.frame(x = rbinom(n, 1, 0.5), z = round(rnorm(n), 3), m = round(rexp(n), 3))
death <- rexp(n, exp(0.5 * study$x + 0.4 * study$z - 0.3 * study$m))
censoring <- rexp(n, 0.5)
study$time <- ceiling(10 * pmin(death, censoring))
study$event <- as.integer(death <= censoring)
study$entry <- pmax(0, floor(study$time * runif(n, -1, 0.9)))
study$stratum <- (seq_len(n) - 1) %% 3
study$weight <- round(runif(n, 0.3, 2.5), 2)
study$cluster <- (seq_len(n) - 1) %/% 2

fit_design <- function(breslow, strata, entry, weights, clusters) {
  formula <- reformulate(c("x", "z", "m", if (strata) "strata(stratum)"),
                         if (entry) "Surv(entry, time, event)" else "Surv(time, event)")
  arguments <- list(formula, data = study, ties = if (breslow) "breslow" else "efron",
                    control = coxph.control(eps = 1e-13, toler.chol = 1e-14))
  if (weights) arguments$weights <- study$weight
  if (clusters) arguments$cluster <- study$cluster
  if (weights && !clusters) arguments$id <- seq_len(n)
  fit <- do.call(coxph, arguments)
  c(beta = unname(coef(fit)), se = unname(sqrt(diag(vcov(fit)))), loglik = fit$loglik[2],
    zph = unname(cox.zph(fit)$table[, "chisq"]))
}
designs <- expand.grid(breslow = 0:1, strata = 0:1, entry = 0:1, weights = 0:1, clusters = 0:1)
fits <- t(do.call(mapply, c(fit_design, designs)))
curve <- survfit(Surv(entry, time, event) ~ 1, study, weights = weight, id = seq_len(n))
seen <- curve$n.event > 0

save <- function(table, file) write.table(table, file, sep = "\t", quote = FALSE, row.names = FALSE)
save(study, "study.tsv")
save(cbind(designs, signif(fits, 11)), "coxph.tsv")
save(data.frame(time = curve$time, survival = signif(curve$surv, 11), at_risk = curve$n.risk)[seen, ], "survfit.tsv")
