"""Draw sheets to print, true to scale."""
