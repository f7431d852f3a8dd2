"""A bag's sensors through today's nodes, and their outputs beside the recorded ones."""
