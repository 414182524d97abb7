"""Classifiers, each fitted on a preprocessed matrix."""
