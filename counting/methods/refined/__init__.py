"""The refined method: a small trained head reads similarity maps and puts a dot on each object."""
