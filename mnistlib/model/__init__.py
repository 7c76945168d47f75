"""`Network`: layers with an input shape and class names, ready-made architectures, and the file format."""
