# A game of table tennis as it stands, sent at each stroke, good bounce and call.

# The ends of the table, as the sign of x in the sender's `world`.
int8 NEAR = -1
int8 NOBODY = 0
int8 FAR = 1

uint8 SERVE_DUE = 0
uint8 IN_PLAY = 1
uint8 GAME_OVER = 2

std_msgs/Header header
uint8 phase

# The points of each end in this game.
uint16 near_points
uint16 far_points

# Who serves next, or has served the ball in play.
int8 server

# The strokes of the ball in play, or else of the last one, the serve included; and whether the
# last of them has bounced on the receiver's court.
uint16 strokes
bool landed

# How many points and lets have been called. Then who won the last, NOBODY for a let, and why.
uint32 calls
int8 winner
string reason
