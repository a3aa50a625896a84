coxmed_module(core)
