"""What earlier releases offered and eyehand no longer uses; see `eyehand_core.compatibility`."""
