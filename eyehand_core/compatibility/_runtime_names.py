"""Names that moved among the runtime's modules."""

MOVED: dict[str, str] = {
    "eyehand.lockstep:DELIVERY_TIMEOUT": "eyehand.runtime.mailbox:DELIVERY_TIMEOUT",
    "eyehand.running:BALL_MODEL_USERS": "eyehand.runtime.overrides:BALL_MODEL_USERS",
    "eyehand.running:Engine": "eyehand.runtime.overrides:Engine",
    "eyehand.running:on_engine": "eyehand.runtime.overrides:on_engine",
    "eyehand.running:seeded": "eyehand.runtime.overrides:seeded",
    "eyehand.running:with_ball_model": "eyehand.runtime.overrides:with_ball_model",
}
