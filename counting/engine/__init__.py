"""What every method runs on: the model boundary, caches, tiles and trained weights."""
