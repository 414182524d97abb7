"""A locked signature on other cohorts: their names, their scales, and the pooled evidence."""
