"""Footwork for table tennis: a ready stance, and the trunk's paths from it to a ball and back."""
