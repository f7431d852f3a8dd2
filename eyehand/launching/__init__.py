"""A graph as processes. Only `description` needs the `launch` packages."""
