"""What the Hanoi nodes, their simulator and their printed sheets must agree on."""
