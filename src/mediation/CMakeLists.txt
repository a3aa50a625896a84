coxmed_module(mediation USES survival)
