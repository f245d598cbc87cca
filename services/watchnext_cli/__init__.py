"""The `watchnext` command."""
