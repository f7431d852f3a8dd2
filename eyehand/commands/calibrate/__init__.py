"""Find lenses and camera poses from views of a printed board."""
