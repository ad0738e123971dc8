"""Built-in matchers, one module or package a plugin."""
