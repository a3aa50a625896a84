# The R side of formats.sh.
#   formats.R write FOLDER PROBES   stores one study of beta values with R's writers, at their defaults
#   formats.R load FILE             prints the seconds that the writer's library needs to load a file
suppressPackageStartupMessages(library(HDF5Array))
data.table::setDTthreads(1L)
args <- commandArgs(trailingOnly = TRUE)

# Probes are unmethylated, intermediate or methylated, and have four decimals, as in the public archives.
beta_values <- function(probes, exposure) {
  centre <- sample(c(-2.5, 0, 2), probes, TRUE, c(0.4, 0.2, 0.4)) + rnorm(probes, 0, 0.4)
  spread <- runif(probes, 0.2, 0.5)
  effect <- rep(c(0.5, 0), c(4, probes - 4))
  one_sample <- function(x) floor(1e4 * plogis(centre + effect * x + spread * rnorm(probes)) + 0.5) / 1e4
  vapply(exposure, one_sample, numeric(probes))
}

write_study <- function(probes, samples = 754) {
  set.seed(1)
  pheno <- data.frame(id = sprintf("TCGA-05-%04d-01", seq_len(samples)), exposure = rbinom(samples, 1, 0.5),
                      z = matrix(rnorm(4 * samples), samples))
  beta <- beta_values(probes, pheno$exposure)
  dimnames(beta) <- list(sprintf("cg%08d", seq_len(probes)), pheno$id)
  death <- rexp(samples, exp(rowSums(scale(t(beta[1:4, ]))) / 2))
  lost <- rexp(samples)
  write.csv(cbind(pheno, time = ceiling(1000 * pmin(death, lost)), event = as.integer(death <= lost)), "pheno.csv",
            row.names = FALSE)
  data.table::fwrite(data.table::as.data.table(beta, keep.rownames = "probe"), "text.tsv", sep = "\t")
  writeHDF5Array(beta, "hdf5array.h5", "beta", with.dimnames = TRUE)
  suppressMessages(rhdf5::h5write(beta, "rhdf5.h5", "beta"))
  rhdf5::h5write(rownames(beta), "rhdf5.h5", "rownames")
  rhdf5::h5write(colnames(beta), "rhdf5.h5", "colnames")
}

load_file <- function(file) {
  switch(basename(file),
         text.tsv = data.table::fread(file, showProgress = FALSE),
         hdf5array.h5 = as.matrix(HDF5Array(file, "beta")),
         rhdf5.h5 = rhdf5::h5read(file, "beta"))
}

if (args[1] == "write") {
  setwd(args[2])
  invisible(write_study(as.integer(args[3])))
} else {
  cat(system.time(load_file(args[2]))[["elapsed"]], "\n")
}
