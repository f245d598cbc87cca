"""The watchnext library. It imports no service, and this module imports nothing."""
