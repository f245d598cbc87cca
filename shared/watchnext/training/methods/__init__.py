"""How each trained method is fitted. Its namesake in `watchnext.models` serves the result."""
