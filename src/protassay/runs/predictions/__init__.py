"""Predictions that no chat model gave here: other tools' files, and predictors in Python."""
