"""Nodes that operate a graph and take no part in control."""
