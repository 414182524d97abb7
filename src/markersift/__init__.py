"""Biomarker discovery: small panels, honest accuracy, locked models."""
