"""Draws what a run stored, and computes nothing."""
