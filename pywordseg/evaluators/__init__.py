"""Built-in evaluators, one module a plugin."""
