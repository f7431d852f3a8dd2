"""The names that moved within the vision code."""

MOVED: dict[str, str] = {
    "eyehand.commands.predict:LONGEST_HORIZON": "eyehand.flights.estimation:LONGEST_HORIZON_S",
}
