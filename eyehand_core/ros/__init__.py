"""What nodes are built from: their base class, actions, transforms and message conversions."""
