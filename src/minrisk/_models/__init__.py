"""The models: check the input, pick a solver, and wrap its answer."""
