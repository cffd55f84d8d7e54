"""Many runs: the plan, the Ray session, run actors and the fit pool."""
