"""Time every feature through every interface."""
