// Copies a frame to the middle of the screen, value for value.

struct Layout {
    // The left, top, right and bottom edges of the frame and of the photodiode's patch.
    picture: vec4i,
    diode: vec4i,
    // The background's levels, and the patch's.
    levels: vec4i,
}

@group(0) @binding(0) var<uniform> plan: Layout;
@group(0) @binding(1) var frame: texture_2d<f32>;

@vertex
fn cover(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(f32(corner & 1u) * 4.0 - 1.0, f32(corner >> 1u) * 4.0 - 1.0, 0.0, 1.0);
}

fn inside(pixel: vec2i, edges: vec4i) -> bool { return all(pixel >= edges.xy) && all(pixel < edges.zw); }

@fragment
fn show(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let pixel = vec2i(position.xy);
    if inside(pixel, plan.diode) {
        return vec4f(vec3f(f32(plan.levels.w) / 255.0), 1.0);
    }
    if inside(pixel, plan.picture) {
        return textureLoad(frame, pixel - plan.picture.xy, 0);
    }
    return vec4f(vec3f(plan.levels.xyz) / 255.0, 1.0);
}
