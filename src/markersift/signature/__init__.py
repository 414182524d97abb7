"""The locked model: plain data and NumPy."""
