"""Array kernels behind the live state. Callers own storage and the clock."""
