"""Pictures of a count."""
