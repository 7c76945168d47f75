"""Reading handwriting with a trained network, learning from drawings, and storing them."""
