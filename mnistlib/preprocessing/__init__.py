"""From pen strokes or a picture to an image like those in MNIST."""
