"""Where the names of the bags, the replay and the viewer have gone."""

MOVED: dict[str, str] = {
    "eyehand.replay.comparison:LONGEST_WAIT": "eyehand.replay.comparison:LONGEST_WAIT_S",
    "eyehand.replay.comparison:SPAN_GAP": "eyehand.replay.comparison:SPAN_GAP_S",
    "eyehand.replay.orders": "eyehand.replay.interventions",
    "eyehand.replay.orders:Orders": "eyehand.replay.interventions:Interventions",
    "eyehand.replay.session:Choices": "eyehand.replay.session:ReplayOptions",
    "eyehand.replay.session:LONGEST_SILENCE": "eyehand.replay.session:LONGEST_SILENCE_NS",
    "eyehand.replay.stand_in": "eyehand.replay.operator_node",
    "eyehand.replay.stand_in:StandIn": "eyehand.replay.operator_node:OperatorNode",
    "eyehand.replay.survey:SAME_CLOCK": "eyehand.replay.survey:LONGEST_LATENCY_NS",
}
