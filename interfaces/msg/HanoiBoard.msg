# Where the Tower of Hanoi stands, and which disk is on which peg.

std_msgs/Header header
geometry_msgs/Pose pose  # the centre of the board's top face
string pegs              # a letter for each disk of the toy, smallest first; "-" if not on the board.
                         # Empty when the board has not been located.
