# The codes with which the Hanoi arm's actions end.

uint8 DONE=0
uint8 CANCELED=1
uint8 BAD_GOAL=2            # an unknown peg, more disks than the board holds, a pose that is no pose
uint8 NOT_CALIBRATED=3      # the camera's pose is unknown
uint8 NO_IMAGE=4
uint8 BOARD_HIDDEN=5
uint8 UNSURE=6              # the image fits no arrangement of the disks
uint8 ILLEGAL_STACK=7       # a disk lies on a smaller one
uint8 DISK_MISSING=8
uint8 OUT_OF_REACH=9
uint8 PATH_BLOCKED=10       # the motion would collide
uint8 NOT_FOLLOWING=11      # the measured arm left its path or did not settle
uint8 GRASP_FAILED=12
uint8 NO_PROGRESS=13        # the disks keep turning up in other places
uint8 CALIBRATION_FAILED=14
uint8 UNAVAILABLE=15        # a node is absent, the guard is disarmed, or joint states have stopped
uint8 BUSY=16               # the action has a goal already
