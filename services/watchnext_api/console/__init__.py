"""The browser's side: the console at `/`, the routes that only it uses, and the player script."""
