"""File readers: IDX, CSV, binary records, NumPy archives and image files."""
