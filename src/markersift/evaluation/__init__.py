"""How well a recipe does on samples that it never saw."""
