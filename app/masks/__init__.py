"""Masks as COCO run lengths, and their arithmetic."""
