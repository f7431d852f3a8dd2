# The standard conditions, with the links as the lab conditions have them.
link_mass: 0.1
