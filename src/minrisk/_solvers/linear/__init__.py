"""Solvers for the linear model. They work in the coordinates of a `Basis`, on the rows of a `Problem`."""
