# More than any robot can make, so that each plays the most that it can.
- {target: [1.1, 0.0], pace: 20}
- {topspin: 500}
- {topspin: -500}
