"""CountFormer: a density map from the photo alone, with no boxes."""
