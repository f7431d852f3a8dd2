"""Drafting a profile from a URDF, and checking one."""
