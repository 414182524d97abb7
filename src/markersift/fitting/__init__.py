"""From training samples to a locked signature."""
