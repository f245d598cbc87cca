"""The ingest service: checks what a site sends and makes it durable in the log."""
