// What every pass of a frame knows.

const PI = 3.14159265;

struct Lamp {
    clip_from_world: mat4x4f,
    // Towards it, and its radius in radians.
    direction: vec4f,
    // Its colour, and whether it casts shadows.
    color: vec4f,
}

struct Frame {
    clip_from_world: mat4x4f,
    world_from_view: mat4x4f,
    // The camera, and its distance from its target.
    eye: vec4f,
    // The tangents of the half angles of view, and the near and far planes.
    lens: vec4f,
    // The size in pixels, the supersampling and the number of lamps.
    screen: vec4f,
    // The environment's strength, the cosine and sine of its yaw, and its last level.
    environment: vec4f,
    // The metres that shadow maps span across and in depth, the exposure, and whether to tone map.
    range: vec4f,
    // Premultiplied.
    background: vec4f,
    matt: array<vec4f, 9>,
    lamps: array<Lamp, 3>,
}

@group(0) @binding(0) var<uniform> frame: Frame;

fn unit(way: vec3f) -> vec3f { return way * inverseSqrt(max(dot(way, way), 1e-20)); }

fn view_depth(point: vec3f) -> f32 { return dot(frame.eye.xyz - point, frame.world_from_view[2].xyz); }

// Millimetres behind the camera's target, which half floats hold finely enough.
fn relief(depth: f32) -> f32 { return clamp((depth - frame.eye.w) * 1000.0, -20000.0, 20000.0); }

// The metres that a pixel spans at `depth`.
fn pixel_size(depth: f32) -> f32 { return 2.0 * depth * frame.lens.y / frame.screen.y; }

// A unit vector as a point of an unfolded octahedron, and back.
fn fold(way: vec3f) -> vec2f {
    let p = way / (abs(way.x) + abs(way.y) + abs(way.z));
    return select((1.0 - abs(p.yx)) * select(vec2f(-1.0), vec2f(1.0), p.xy >= vec2f()), p.xy, p.z >= 0.0);
}

fn unfold(p: vec2f) -> vec3f {
    let z = 1.0 - abs(p.x) - abs(p.y);
    return normalize(vec3f(p + select(vec2f(-1.0), vec2f(1.0), p >= vec2f()) * min(z, 0.0), z));
}

// Skin's factors are kept in bytes, in which 1 is exact.
const FACTOR = 255.0 / 64.0;

@vertex
fn cover(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(vec2u(index & 1u, index >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

// Covers the picture behind all skin, so that the depth test leaves only the skin's pixels.
@vertex
fn cover_far(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(vec2u(index & 1u, index >> 1u)) * 4.0 - 1.0, 1.0, 1.0);
}
