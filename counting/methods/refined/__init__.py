"""The refined method: a small trained head reads similarity maps and puts a dot on each object."""

from counting.methods.refined.method import count

__all__ = ["count"]
