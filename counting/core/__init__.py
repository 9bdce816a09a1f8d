"""Data and rules. Nothing here needs torch or touches a file."""
