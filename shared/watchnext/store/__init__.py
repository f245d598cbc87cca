"""Live state as bytes under keys: its names, encodings and guarded writes."""
