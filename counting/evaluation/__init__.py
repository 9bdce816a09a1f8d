"""Measure a method on a labelled folder."""
