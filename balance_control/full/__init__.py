"""The `full` controller: predictive control of the ZMP through the legs and the free arm."""
