"""What `eyehand bench` times: each module has a function `measure` that returns timings."""
