"""Hitting a ball with a paddle: table-tennis strokes, and juggling by iLQG."""
