"""Learning from corrections. It works on what a detection holds, and runs no network."""
