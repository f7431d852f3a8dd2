"""A humanoid that stands free on flexing ankles: its body, its sensors and its referee."""
