# One quantity that a calibration found.

string name
float64 value
float64 deviation  # One standard deviation; NaN if it is not known.
string unit
string advice      # What a person should mend, or empty.
