"""Whole takes of people, in five cameras: their truth, and how a propagation of them is run and scored."""
