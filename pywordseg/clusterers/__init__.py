"""Built-in clusterers, one module a plugin."""
