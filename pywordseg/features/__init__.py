"""Built-in features, one module a plugin."""
