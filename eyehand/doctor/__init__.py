"""`eyehand doctor`: what is wrong with an installation or a rig, and how to mend it."""
