"""The safety guard, through which all motion passes."""
