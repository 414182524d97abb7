"""The figures: each is a `Chart` that paints on one matplotlib axes."""
