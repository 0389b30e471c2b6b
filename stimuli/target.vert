#version 120
// One small quad around the target. `u` is laid out in painter.py.
uniform vec4 u[4];
uniform vec2 half_size_px;
attribute vec2 corner;
varying vec2 from_centre_px;

void main() {
    from_centre_px = u[0].xy + corner * u[0].z;
    gl_Position = vec4(from_centre_px / half_size_px, 0.0, 1.0);
}
