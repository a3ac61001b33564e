"""Judging fits: how sure an estimate is, and how well a model predicts rows that it has not seen."""
