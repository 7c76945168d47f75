"""Code that exists for speed or for the operating system. None of it changes the maths."""
