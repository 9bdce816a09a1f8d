"""Outline the object under each dot, with a small network that runs on the CPU."""
