"""CountFormer: a density map from the photo alone, with no boxes."""

from counting.methods.countformer.method import count, find_examples

__all__ = ["count", "find_examples"]
