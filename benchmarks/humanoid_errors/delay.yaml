# The standard conditions, with the commands as the lab conditions have them.
command_delay: [0.02, 0.03]
command_loss: 0.002
