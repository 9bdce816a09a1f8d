"""Generated pictures whose every object is known."""
