"""The rig as data: screen geometry, luminance table, gaze validation scores."""
