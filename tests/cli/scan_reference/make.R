# Makes the study and the reference tables in this folder, with lm, coxph and cox.zph: `Rscript make.R`.
# All three probes act strongly on survival, so that every method's final model holds them all.
library(survival)

write_table <- function(table, file) {
  table[] <- lapply(table, \(column) if (is.double(column)) signif(column, 10) else column)
  write.table(table, file, sep = "\t", quote = FALSE, row.names = FALSE)
}

make_study <- function(n = 200) {
  set.seed(2020)
  study <- data.frame(
    id = sprintf("s%03d", seq_len(n)), x = rbinom(n, 1, 0.5), dose = round(rgamma(n, 4, 0.5), 1),
    arm = sample(c("a", "b", "c"), n, TRUE), age = round(rnorm(n, 60, 9)), sex = sample(c("f", "m"), n, TRUE),
    site = sample(c("north", "south", "west"), n, TRUE), family = sample(70, n, TRUE), count = sample(3, n, TRUE),
    weight = round(runif(n, 0.4, 2.5), 2))
  shared <- with(study, 0.8 * x + 0.05 * dose + 0.4 * (arm == "c") + 0.01 * age + rnorm(70, 0, 0.4)[family])
  logits <- outer(shared - mean(shared), c(1, -0.8, 0.6)) + rnorm(3 * n)
  risk <- with(study, drop(logits %*% c(0.9, -0.8, -0.9)) + 0.4 * x + 0.02 * (age - 60) + 0.5 * (site == "west"))
  death <- ceiling(20 * rexp(n) / exp(risk))  # whole months, so that most times are tied
  lost <- sample(5:60, n, TRUE)
  study$time <- pmin(death, lost)
  study$event <- as.integer(death <= lost)
  study$entry <- floor(runif(n) * rbinom(n, 1, 0.5) * study$time)
  values <- round(plogis(0.6 * logits), 4)
  dimnames(values) <- list(study$id, paste0("M", 1:3))
  write_table(study, "pheno.tsv")
  write_table(data.frame(probe = colnames(values), t(values)), "matrix.tsv")
  cbind(study, values)
}

study <- make_study()
probes <- paste0("M", 1:3)

# `contrasts` names the coefficient of each exposure that coxmed reports, and `unit` is the size of the contrast.
model <- function(options, exposures = "x", contrasts = c(x = "x"), unit = 1, linear = c("age", "sex"), cox = linear,
                  strata = NULL, entry = FALSE, weights = NULL, cluster = NULL, ties = "efron", transform = identity) {
  as.list(environment())
}

fit_cox <- function(model, data, with_probes) {
  response <- if (model$entry) "Surv(entry, time, event)" else "Surv(time, event)"
  terms <- c(model$exposures, model$cox, with_probes, sprintf("strata(%s)", model$strata))
  arguments <- list(reformulate(terms, response), data, ties = model$ties, x = TRUE,
                    control = coxph.control(eps = 1e-11, iter.max = 100))
  # A cluster of each sample gives robust variances, also for whole weights.
  if (!is.null(model$weights)) arguments[c("weights", "cluster")] <- list(as.double(data[[model$weights]]), data$id)
  if (!is.null(model$cluster)) arguments$cluster <- data[[model$cluster]]
  do.call(coxph, arguments)
}

# The probes' coefficients for one column of the design, their covariance, and its degrees of freedom. The robust
# covariance is Stata's, and that of vcovCL in the package sandwich.
fit_linear <- function(model, data, column) {
  w <- if (is.null(model$weights)) rep(1, nrow(data)) else data[[model$weights]]
  fit <- do.call(lm, list(reformulate(c(model$exposures, model$linear), "cbind(M1, M2, M3)"), data, weights = w))
  x <- model.matrix(fit)
  bread <- solve(crossprod(x, w * x))
  df <- fit$df.residual
  covariance <- bread[column, column] * crossprod(sqrt(w) * residuals(fit)) / df
  if (!is.null(model$cluster) || any(w != w[1])) {
    sums <- rowsum(drop(x %*% bread[, column]) * w * residuals(fit), data[[c(model$cluster, "id")[1]]])
    covariance <- crossprod(sums) * nrow(sums) / (nrow(sums) - 1) * (nrow(x) - 1) / df
    if (!is.null(model$cluster)) df <- nrow(sums) - 1
  }
  list(alpha = model$unit * coef(fit)[column, ], covariance = model$unit^2 * covariance, df = df)
}

normal_p <- function(estimate, se) 2 * pnorm(-abs(estimate / se))
standard_errors <- function(fit) sqrt(diag(vcov(fit)))

analyse <- function(model, column) {
  data <- study
  data[probes] <- lapply(data[probes], model$transform)
  linear <- fit_linear(model, data, column)
  alpha <- linear$alpha
  alpha_se <- sqrt(diag(linear$covariance))
  total <- fit_cox(model, data, NULL)
  alone <- lapply(probes, \(probe) fit_cox(model, data, probe))
  final <- fit_cox(model, data, probes)
  beta <- coef(final)[probes]
  beta_se <- standard_errors(final)[probes]

  # The delta method, for these multiples of the direct and the indirect effect.
  effect <- function(direct, indirect) {
    gradient <- c(direct * model$unit, indirect * alpha)
    used <- c(column, probes)
    variance <- gradient %*% vcov(final)[used, used] %*% gradient + indirect * beta %*% linear$covariance %*% beta
    c(sum(gradient * coef(final)[used]), sqrt(variance))
  }
  effects <- rbind(c(model$unit * coef(total)[column], abs(model$unit) * standard_errors(total)[column]),
                   effect(1, 0), effect(0, 1), effect(1, 1))
  hazards <- cox.zph(final)$table
  last <- \(value) vapply(alone, \(fit) tail(value(fit), 1), 0)
  list(
    probes = data.frame(
      probe = probes, alpha, alpha_se, alpha_p = 2 * pt(-abs(alpha / alpha_se), linear$df), beta = last(coef),
      beta_se = last(standard_errors), beta_p_wald = normal_p(last(coef), last(standard_errors)),
      beta_p_lrt = pchisq(2 * (last(\(fit) fit$loglik) - total$loglik[2]), 1, lower.tail = FALSE)),
    mediators = data.frame(
      probe = probes, beta, beta_se, hr = exp(alpha * beta),
      indirect_se = sqrt((alpha * beta_se)^2 + (beta * alpha_se)^2), proportion_mediated = alpha * beta / effects[4, 1]),
    effects = data.frame(
      effect = c("total", "direct", "indirect", "direct_plus_indirect"), log_hr = effects[, 1], se = effects[, 2],
      proportion_mediated = c(NA, NA, effects[3, 1] / effects[4, 1], NA)),
    ph_test = data.frame(term = rownames(hazards), chisq = hazards[, "chisq"], df = hazards[, "df"]))
}

usual <- function(options, ...) model(paste("--exposure x --covariates age,sex", options), ...)
designs <- "--strata site --entry entry --weights weight --cluster family"
models <- list(
  plain = usual(""),
  breslow = usual("--ties breslow", ties = "breslow"),
  strata = usual("--strata site", strata = "site"),
  two_strata = usual("--strata site,arm", strata = c("site", "arm")),
  entry = usual("--entry entry", entry = TRUE),
  whole_weights = usual("--weights count", weights = "count"),
  sampling_weights = usual("--weights weight", weights = "weight"),
  cluster = usual("--cluster family", cluster = "family"),
  strata_entry = usual("--strata site --entry entry", strata = "site", entry = TRUE),
  strata_cluster = usual("--strata site --cluster family", strata = "site", cluster = "family"),
  entry_weights = usual("--entry entry --weights weight", entry = TRUE, weights = "weight"),
  entry_cluster = usual("--entry entry --cluster family", entry = TRUE, cluster = "family"),
  whole_weights_cluster = usual("--weights count --cluster family", weights = "count", cluster = "family"),
  all_designs = usual(designs, strata = "site", entry = TRUE, weights = "weight", cluster = "family"),
  all_designs_breslow = usual(paste(designs, "--ties breslow"), strata = "site", entry = TRUE, weights = "weight",
                              cluster = "family", ties = "breslow"),
  m_values = usual("--transform m-value", transform = \(b) log2(b / (1 - b))),
  standardized = usual("--transform standardize", transform = \(b) drop(scale(b))),
  continuous = model("--exposure dose", "dose", c(dose = "dose"), linear = NULL),
  contrast = model("--exposure dose --contrast 12,2 --covariates age,sex", "dose", c(dose = "dose"), unit = -10),
  levels = model("--exposure arm --covariates age,sex", "arm", c("arm=b" = "armb", "arm=c" = "armc")),
  one_level = model("--exposure arm --contrast a,c --covariates age,sex", "arm", c("arm=c" = "armc")),
  separate_covariates = model("--exposure x --covariates age --mediator-covariates sex --outcome-covariates site",
                              linear = c("age", "sex"), cox = c("age", "site")),
  everything = model(
    paste("--exposure x --exposure arm --mediator-covariates sex --outcome-covariates age --transform m-value", designs),
    c("x", "arm"), c(x = "x", "arm=b" = "armb", "arm=c" = "armc"), linear = "sex", cox = "age", strata = "site",
    entry = TRUE, weights = "weight", cluster = "family", transform = \(b) log2(b / (1 - b))))

tables <- list()
for (case in names(models)) {
  for (exposure in names(models[[case]]$contrasts)) {
    results <- analyse(models[[case]], models[[case]]$contrasts[[exposure]])
    for (file in names(results)) tables[[file]] <- rbind(tables[[file]], data.frame(case, exposure, results[[file]]))
  }
}
for (file in names(tables)) write_table(tables[[file]], paste0(file, ".tsv"))
write_table(data.frame(case = names(models), options = trimws(sapply(models, `[[`, "options"))), "cases.tsv")
