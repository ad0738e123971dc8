"""How a plugin is defined, found, configured and checked."""
