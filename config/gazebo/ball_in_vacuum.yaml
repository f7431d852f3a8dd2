# The ball model of `sim:=harmonic`: DART's bounces, as in ball.yaml, and no air.
format: 1
drag: 0.0
magnus: 0.0
spin_decay: 0.0
table: {restitution: 0.92, restitution_slope: 0.0, friction: 0.25}
paddle: {restitution: 0.778, restitution_slope: 0.0, friction: 1.0, grip: 0.0}
