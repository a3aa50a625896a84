# Writes a confounded study and the default method's results on it, from the formulas in docs/method.md.
# Run `Rscript make.R` in this directory. It shares no code with the program, and uses svd, lm and coxph.
library(survival)

write_table <- function(table, file) {
  table[] <- lapply(table, \(column) if (is.double(column)) signif(column, 10) else column)
  write.table(table, file, sep = "\t", quote = FALSE, row.names = FALSE)
}

# M1 and M2 are mediators, and M3 acts on survival alone. M4 and M5 are close to M2, and only M4 shares its alpha.
# Two factors differ by exposure and act on survival. Exposed samples have more noise.
make_study <- function(n = 300, probe_count = 60) {
  set.seed(11)
  study <- data.frame(
    id = sprintf("s%03d", seq_len(n)), x = rbinom(n, 1, 0.3), dose = round(rnorm(n), 2), age = round(rnorm(n, 60, 9)),
    centre = sample(9, n, TRUE), weight = round(runif(n, 0.5, 3), 1)
  )
  factors <- cbind(rnorm(n) + study$x, rnorm(n) - 0.6 * study$x + 0.3 * study$dose)
  loadings <- rbind(rnorm(probe_count, 0.3, 1.3), rnorm(probe_count, 0.3, 0.8))
  noise <- matrix(rnorm(n * probe_count), n) * (1 + 0.4 * study$x)
  loadings[, 4:5] <- loadings[, 2]
  noise[, 4:5] <- noise[, 2] + noise[, 4:5] * rep(c(0.2, 0.35), each = n)
  alpha <- c(1.3, 1.2, 0, 1.2, 0, rep(1, 4), rep(0, probe_count - 9))
  values <- round(factors %*% loadings + outer(study$x, alpha) + noise + 0.01 * study$age, 2)
  dimnames(values) <- list(study$id, paste0("M", seq_len(probe_count)))
  risk <- drop(values[, 1:3] %*% c(0.6, 0.5, -0.6) + factors %*% c(0.4, 0.3)) + 0.6 * study$x
  death <- ceiling(200 * rexp(n) / exp(risk - mean(risk)))
  censoring <- sample(50:600, n, TRUE)
  study$time <- pmin(death, censoring)
  study$event <- as.integer(death <= censoring)
  write_table(study, "pheno.tsv")
  write_table(data.frame(probe = colnames(values), t(values)), "matrix.tsv")
  list(study = study, values = values)
}

# The leading components of the standardised residuals, for as long as they exceed twice the edge of pure noise.
find_components <- function(values, design) {
  standardised <- scale(lm.fit(design, values)$residuals)
  decomposition <- svd(standardised)
  eigenvalues <- decomposition$d^2
  count <- 0
  repeat {
    df <- nrow(design) - ncol(design) - count
    variance <- (sum(eigenvalues) - sum(eigenvalues[seq_len(count)])) / (ncol(values) * df)
    if (eigenvalues[count + 1] <= 2 * variance * (sqrt(df) + sqrt(ncol(values)))^2) break
    count <- count + 1
  }
  scale(decomposition$u[, seq_len(count)])
}

fit_robust_slopes <- function(x, y) {
  weights <- rep(1, length(y))
  for (iteration in 1:200) {
    slopes <- lm.wfit(x, y, weights)$coefficients
    distance <- drop(y - x %*% slopes)
    distance <- abs(distance) / mad(distance, center = 0, constant = 1 / qnorm(0.75))
    weights <- if (iteration <= 10) pmin(1, 1.345 / distance) else pmax(0, 1 - (distance / 4.685)^2)^2
  }
  slopes
}

# Reduces each local group of probes to its first member.
thin_probes <- function(values, design) {
  tree <- hclust(as.dist(1 - abs(cor(lm.fit(design, values)$residuals))), "single")
  redundant <- rep(FALSE, ncol(values))
  members <- list()
  for (node in seq_along(tree$height)) {
    members[[node]] <- unlist(lapply(tree$merge[node, ], \(child) if (child < 0) -child else members[[child]]))
    outer_height <- c(tree$height[which(tree$merge == node, arr.ind = TRUE)[, "row"]], 1)[1]
    is_local <- length(members[[node]]) <= min(30, ncol(values) %/% 4) &&
      tree$height[node] <= min(0.65, outer_height - 0.15)
    if (is_local) redundant[sort(members[[node]])[-1]] <- TRUE
  }
  values[, !redundant]
}

estimate_factors <- function(values, exposures, covariates, weights) {
  values <- thin_probes(values, cbind(exposures, covariates))
  components <- find_components(values, cbind(exposures, covariates))
  fit <- lm.wfit(cbind(exposures, components, covariates), scale(values), weights)
  residual_sd <- sqrt(colSums(weights * fit$residuals^2) / fit$df.residual)
  loadings <- t(fit$coefficients[ncol(exposures) + seq_len(ncol(components)), ])
  delta <- vapply(
    seq_len(ncol(exposures)), \(e) fit_robust_slopes(loadings / residual_sd, fit$coefficients[e, ] / residual_sd),
    loadings[1, ]
  )
  scores <- (components + lm.fit(covariates, exposures)$residuals %*% t(delta)) %*% diag(sign(colSums(loadings)))
  colnames(scores) <- paste0("factor", seq_len(ncol(scores)))
  list(scores = scores, variance = colMeans(loadings^2))
}

# The first coefficient of each column of `responses`, with the larger standard error and p-value of the t test and the
# leverage-corrected sandwich.
test_first_coefficient <- function(responses, design, weights, clusters) {
  x <- design * sqrt(weights)
  y <- as.matrix(responses) * sqrt(weights)
  inverse <- solve(crossprod(x), t(x))
  hat_matrix <- x %*% inverse
  residuals <- y - hat_matrix %*% y
  groups <- if (is.null(clusters)) seq_len(nrow(x)) else clusters
  parts <- outer(groups, sort(unique(groups)), "==") * inverse[1, ]
  squares <- colSums(parts^2)
  leverage <- colSums(parts * (hat_matrix %*% parts)) / squares
  sandwich_se <- sqrt(colSums(crossprod(parts, residuals)^2 / (1 - leverage)))
  sandwich_df <- sum(squares)^2 / sum(squares^2) * if (is.null(clusters)) 1 else 1 - weighted.mean(leverage, squares)
  model_df <- nrow(x) - ncol(x)
  model_se <- sqrt(sum(squares) * colSums(residuals^2) / model_df)
  estimate <- drop(inverse[1, ] %*% y)
  data.frame(
    alpha = estimate, alpha_se = pmax(model_se, sandwich_se),
    alpha_p = 2 * pmax(pt(-abs(estimate / model_se), model_df), pt(-abs(estimate / sandwich_se), sandwich_df))
  )
}

fit_cox <- function(study, x, weights = rep(1, nrow(x)), clusters = NULL) {
  robust <- !is.null(clusters) || any(weights != 1)
  arguments <- list(Surv(study$time, study$event) ~ x, weights = weights, control = coxph.control(eps = 1e-11))
  if (robust) arguments$cluster <- if (is.null(clusters)) seq_len(nrow(x)) else clusters
  do.call(coxph, arguments)
}

# The probe's coefficient beside the columns of `x`, its corrected p-value, and its log Bayes factor.
test_beta <- function(study, x, probe, weights = rep(1, nrow(x)), clusters = NULL) {
  smaller <- fit_cox(study, x, weights, clusters)
  larger <- fit_cox(study, cbind(x, probe), weights, clusters)
  last <- ncol(x) + 1
  beta <- unname(coef(larger)[last])
  gain <- larger$loglik[2] - smaller$loglik[2]
  correction <- 1 + ncol(x) / sum(study$event)
  if (is.null(larger$naive.var)) {
    p <- pchisq(min(beta^2 / larger$var[last, last], 2 * gain) / correction, 1, lower.tail = FALSE)
  } else {
    squares <- tapply(weights^2, if (is.null(clusters)) seq_along(weights) else clusters, sum)
    df <- sum(squares)^2 / sum(squares^2) - 1
    statistic <- min(beta^2 / larger$naive.var[last, last], 2 * gain) / (correction * (1 + last / df))
    probe_effect <- larger$var[last, last] / larger$naive.var[last, last]
    pooled_effect <- sum((weights * residuals(smaller, "martingale", weighted = FALSE))^2) / sum(weights * study$event)
    p <- max(2 * pt(-sqrt(statistic / probe_effect), df), pchisq(statistic / pooled_effect, 1, lower.tail = FALSE))
  }
  se <- sqrt(larger$var[last, last])
  log_weight <- gain + dnorm(beta * sd(probe), 0, sqrt(1 + (se * sd(probe))^2), log = TRUE) -
    dnorm(0, 0, se * sd(probe), log = TRUE)
  data.frame(beta = beta, beta_se = se, beta_p = p, log_weight = log_weight)
}

count_filtered <- function(scan, threshold) max(1, sum(pmin(scan$alpha_p, scan$beta_p) <= threshold))

scan_probes <- function(study, values, exposures = "x", weights = rep(1, nrow(study)), clusters = NULL) {
  x <- as.matrix(study[exposures])
  covariates <- cbind(1, study$age)
  factors <- estimate_factors(values, x, covariates, weights)
  base <- cbind(x, age = study$age, factors$scores)
  scan <- cbind(
    probe = colnames(values), test_first_coefficient(values, cbind(base, 1), weights, clusters),
    do.call(rbind, apply(values, 2, \(probe) test_beta(study, base, probe, weights, clusters)))
  )
  scan$joint_p <- pmax(scan$alpha_p, scan$beta_p)
  ratios <- scan$joint_p * vapply(scan$joint_p, \(s) count_filtered(scan, s), 0) / rank(scan$joint_p)
  scan$q_value <- pmin(1, length(exposures) * vapply(scan$joint_p, \(s) min(ratios[scan$joint_p >= s]), 0))
  differences <- test_first_coefficient(factors$scores, cbind(x, covariates), weights, clusters)
  list(
    probes = scan, base = base,
    factors = cbind(factor = colnames(factors$scores), variance_explained = factors$variance, differences)
  )
}

# Draws from the confidence distribution of a path's mean, given that its test passed.
draw_path_means <- function(estimate, se, p, threshold_p) {
  z <- abs(estimate) / se
  threshold <- z * qnorm(threshold_p / 2) / qnorm(p / 2)
  means <- seq(-3, z + 6, 0.001)
  probabilities <- pnorm(means - z) / (pnorm(means - threshold) + pnorm(-means - threshold))
  sign(estimate) * se * approx(probabilities, means, runif(2e6), rule = 2, ties = "ordered")$y
}

# The probes that could replace `lead` in the final model, with their posterior probabilities.
compute_posteriors <- function(study, values, scanned, model, lead) {
  residuals <- lm.fit(cbind(1, scanned$base), values)$residuals
  correlation <- drop(cor(residuals, residuals[, lead]))
  df <- nrow(values) - ncol(scanned$base) - 2
  p <- 2 * pt(-abs(correlation) * sqrt(df / pmax(0, 1 - correlation^2)), df)
  candidates <- setdiff(names(which(p <= 0.05 / ncol(values))), setdiff(model, lead))
  rest <- cbind(scanned$base, values[, setdiff(model, lead)])
  log_weights <- vapply(candidates, \(probe) test_beta(study, rest, values[, probe])$log_weight, 0)
  sort(proportions(exp(log_weights - max(log_weights))), decreasing = TRUE)
}

# The planted effects are strong enough that the search must end at this model, whatever its route.
find_final_model <- function(study, values, scanned) {
  test_given <- function(model, probe) test_beta(study, cbind(scanned$base, values[, model]), values[, probe])
  close <- c("M2", "M4", "M5")
  model <- c("M1", close[which.max(vapply(close, \(probe) test_given(c("M1", "M3"), probe)$log_weight, 0))], "M3")
  stopifnot(vapply(setdiff(colnames(values), model), \(probe) test_given(model, probe)$beta_p, 0) > 0.25 / ncol(values))
  fits <- do.call(rbind, lapply(model, \(probe) test_given(setdiff(model, probe), probe)))
  cbind(scanned$probes[model, c("probe", "alpha", "alpha_se", "alpha_p")], fits)
}

analyse_final_model <- function(study, values, scanned) {
  scan <- scanned$probes
  mediators <- find_final_model(study, values, scanned)
  model <- mediators$probe
  adjust <- function(p) min(1, p * count_filtered(scan, p) / 0.9)
  mediators$joint_p <- pmax(mediators$alpha_p, mediators$beta_p)
  mediators$joint_p_adj <- vapply(mediators$joint_p, adjust, 0)
  findings <- model[mediators$joint_p_adj <= 0.05]
  threshold <- uniroot(\(p) adjust(p) - 0.05, c(1e-9, 0.05), tol = 1e-12)$root
  credible_sets <- NULL
  summed_draws <- 0
  overfitting <- sqrt(1 + (ncol(scanned$base) + length(model) - 1) / sum(study$event))
  for (lead in findings) {
    posteriors <- compute_posteriors(study, values, scanned, model, lead)
    members <- names(posteriors)[cumsum(posteriors) - posteriors < 0.995]
    credible_sets <- rbind(credible_sets, data.frame(probe = members, posterior = posteriors[members]))
    mediators[lead, "mediator_probability"] <- sum(posteriors[scan[names(posteriors), "alpha_p"] <= 0.05])
    row <- mediators[lead, ]
    draws <- draw_path_means(row$alpha, row$alpha_se, row$alpha_p, threshold) *
      draw_path_means(row$beta / overfitting, row$beta_se * overfitting, row$beta_p, threshold)
    mediators[lead, c("hr_adj", "hr_adj_low", "hr_adj_high")] <- exp(quantile(draws, c(0.5, 0.025, 0.975)))
    summed_draws <- summed_draws + draws
  }

  # With the factors taken out of the probes, a factor's coefficient includes its paths through them.
  scores <- scanned$base[, scanned$factors$factor]
  loadings <- lm.fit(cbind(scores, 1, study$x, study$age), values[, model])$coefficients[seq_len(ncol(scores)), ]
  final <- coef(fit_cox(study, cbind(scanned$base, values[, model] - scores %*% loadings)))
  factor_beta <- final[2 + seq_len(ncol(scores))]
  products <- setNames(mediators$alpha * mediators$beta, model)
  effects <- data.frame(
    effect = c("direct", "indirect", "via_factors"),
    log_hr = c(
      final[1] + sum(products[setdiff(model, findings)]), sum(products[findings]),
      sum(scanned$factors$alpha * factor_beta)
    )
  )
  effects[2, c("hr_adj", "hr_adj_low", "hr_adj_high")] <- exp(quantile(summed_draws, c(0.5, 0.025, 0.975)))
  list(
    mediators = mediators[setdiff(names(mediators), c("beta_p", "log_weight"))], credible_sets = credible_sets,
    effects = effects
  )
}

simulated <- make_study()
cases <- with(simulated, list(
  plain = scan_probes(study, values),
  weights = scan_probes(study, values, weights = study$weight),
  clusters = scan_probes(study, values, clusters = study$centre),
  two_exposures = scan_probes(study, values, c("x", "dose"))
))
for (name in c("probes", "factors")) {
  rows <- do.call(rbind, lapply(names(cases), \(case) cbind(case, cases[[case]][[name]])))
  write_table(rows[setdiff(names(rows), c("beta_p", "log_weight"))], paste0(name, ".tsv"))
}
results <- analyse_final_model(simulated$study, simulated$values, cases$plain)
for (name in names(results)) write_table(cbind(case = "plain", results[[name]]), paste0(name, ".tsv"))
