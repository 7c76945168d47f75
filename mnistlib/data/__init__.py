"""Data: the Dataset, a reader for each format, augmentation and synthetic handwriting."""
