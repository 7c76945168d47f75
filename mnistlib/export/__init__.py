"""Exports: a network as an ONNX model or a static site, and the course as nbgrader assignments."""
